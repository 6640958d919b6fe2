// Usage: node tests/browser/screenshot.js PICTURE.png
// Takes the README's picture of snap-html's page.
import { launch, withPage } from "./browser.js";
import { makePage, recording, rows, settle } from "./viewer.js";

const snapshot = recording("lm");
const [{ event }] = rows("snap-peak", "-m", "allocated", snapshot);
const activation = rows("snap-blocks", "--at", event, "--grep", "activations", snapshot)[8];
const browser = await launch();
await withPage(
    browser,
    makePage(snapshot),
    async (page) => {
        await settle(page);
        await page.screenshot({ path: process.argv[2] });
    },
    {
        fragment: `view=timeline&from=${event - 750}&to=${event + 1150}&block=${activation.block}`,
        viewport: { width: 1280, height: 800 },
    },
);
await browser.close();
