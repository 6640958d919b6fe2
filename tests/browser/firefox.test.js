// The page works in Firefox too.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { launchFirefox, withPage } from "./browser.js";
import { bandHeights, makePage, press, recording, rows, settle, sizes } from "./viewer.js";

const browser = await launchFirefox();
after(() => browser.close());

test("each view shows the peak", () =>
    withPage(browser, makePage(recording("lm")), async (page) => {
        const [{ bytes }] = rows("snap-peak", "-m", "allocated", recording("lm"));
        await page.waitForSelector(".device");
        assert.deepEqual(await sizes(page, ".tile.allocated"), [bytes]);
        await page.getByText("Open the timeline").click();
        await settle(page);
        await press(page, "+", "ArrowUp");
        assert.deepEqual(await sizes(page, ".counters .allocated"), [bytes]);
        assert((await bandHeights(page)).columns.every(({ solid }) => solid > 0));
        assert.match(await page.locator(".stack").first().textContent(), /train\.py/);
        await page.getByText("Flame graph").click();
        await settle(page);
        assert.equal(await page.locator(".flames button").first().getAttribute("value"), String(bytes));
        await page.getByText("Address map").click();
        await settle(page);
        assert.match(await page.locator(".map p").textContent(), /^\d+ segments/);
    }));
