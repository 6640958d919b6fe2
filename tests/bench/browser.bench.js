// Usage: node tests/bench/browser.bench.js SNAPSHOT...
// Prints how snap-html's page of each snapshot does in headless Chromium, without a GPU.
import { readFileSync, statSync } from "node:fs";
import { basename, join } from "node:path";
import { SCRATCH, launch, tool, withPage } from "../browser/browser.js";

// Milliseconds from the start of navigation until a frame that holds the element has been painted.
async function paintTime(page, selector) {
    await page.waitForSelector(selector, { timeout: 120000 });
    return page.evaluate(
        () => new Promise((done) => requestAnimationFrame(() => setTimeout(() => done(performance.now())))),
    );
}

// One key a frame: pans at each zoom from the whole trace down, and back out. Returns the frames' lengths.
function frameTimes(page) {
    return page.evaluate(async () => {
        const pans = (key) => [key, "ArrowRight", "ArrowLeft", "ArrowLeft", "ArrowRight"];
        const keys = [...Array(16).fill("+"), ...Array(16).fill("-")].flatMap(pans);
        const times = [];
        for (const key of keys) {
            const start = performance.now();
            document.dispatchEvent(new KeyboardEvent("keydown", { key }));
            await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
            times.push(performance.now() - start);
        }
        return times.sort((a, b) => a - b);
    });
}

// The highest resident memory of the page's process, and the present share of each of the others.
async function memoryMiB(browser) {
    const session = await browser.newBrowserCDPSession();
    const { processInfo } = await session.send("SystemInfo.getProcessInfo");
    const field = (id, file, name) =>
        Number(readFileSync(`/proc/${id}/${file}`, "utf8").match(`${name}:\\s*(\\d+)`)[1]) / 1024;
    const [page, ...others] = processInfo
        .map(({ id }) => id)
        .sort((a, b) => field(b, "status", "VmHWM") - field(a, "status", "VmHWM"));
    return others.reduce((sum, id) => sum + field(id, "smaps_rollup", "Pss"), field(page, "status", "VmHWM"));
}

async function measure(snapshot) {
    const file = join(SCRATCH, "page.html");
    tool("snap-html", snapshot, "-o", file);
    const browser = await launch();
    try {
        const overview = await withPage(browser, file, (page) => paintTime(page, ".device"));
        const timeline = async (page) => [
            await paintTime(page, ".plot"),
            await frameTimes(page),
            await memoryMiB(browser),
        ];
        const [painted, frames, memory] = await withPage(browser, file, timeline, {
            fragment: "view=timeline",
        });
        const frame = (share) => frames[Math.floor((frames.length - 1) * share)];
        const share = ((100 * statSync(file).size) / statSync(snapshot).size).toFixed(2);
        return [
            basename(snapshot),
            share,
            ...[overview, painted, frame(0.5), frame(0.95), frame(1), memory].map(Math.round),
        ];
    } finally {
        await browser.close();
    }
}

const HEADINGS = [
    "page of",
    "% of file",
    "overview ms",
    "timeline ms",
    "frame ms",
    "95% ms",
    "worst ms",
    "MiB",
];
const print = ([name, ...figures]) =>
    console.log(name.padEnd(28) + figures.map((figure) => String(figure).padStart(13)).join(""));
print(HEADINGS);
for (const snapshot of process.argv.slice(2)) print(await measure(snapshot));
