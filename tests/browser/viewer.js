// Makes snap-html's pages, and reads them as a user would.
import { join } from "node:path";
import { ROOT, SCRATCH, tool } from "./browser.js";

let pages = 0;

export function recording(name) {
    return join(ROOT, "tests", "data", `${name}.pickle.gz`);
}

export function makePage(...args) {
    const file = join(SCRATCH, `${pages++}.html`);
    tool("snap-html", "-o", file, ...args);
    return file;
}

export function rows(name, ...args) {
    return JSON.parse(tool(name, "-f", "json", ...args));
}

// Waits until the timeline shows all that was done to it.
export async function settle(page) {
    await page.waitForSelector(".plot");
    await page.evaluate(() => new Promise((done) => requestAnimationFrame(() => setTimeout(done))));
}

export async function press(page, ...keys) {
    for (const key of keys) await page.keyboard.press(key);
    await settle(page);
}

// The exact values of the sizes that the selector holds.
export function sizes(page, selector) {
    return page.locator(`${selector} data`).evaluateAll((nodes) => nodes.map((node) => Number(node.value)));
}

// The first size of each row, with the row's full site, via and op.
export function siteRows(page, selector) {
    return page.locator(`${selector} tbody tr`).evaluateAll((lines) =>
        lines.map((line) => {
            const [key, via = null] = line.querySelector(".site")?.title.split("\nvia ") ?? ["(other)"];
            const op = line.querySelector(".op")?.textContent ?? null;
            return { key, via, op, bytes: Number(line.querySelector("data").value) };
        }),
    );
}

export async function cursor(page) {
    return Number(await page.getByLabel("Event at the cursor").inputValue());
}

export async function moveCursor(page, event) {
    await page.getByLabel("Event at the cursor").fill(String(event));
    await page.locator(".plot").focus();
    await settle(page);
}

// The state in the URL, once the page has had time to save it.
export async function fragment(page) {
    await page.evaluate(() => new Promise((done) => setTimeout(done, 160)));
    return Object.fromEntries(new URLSearchParams(await page.evaluate(() => location.hash.slice(1))));
}

// For each column of the bands: how many pixels are painted, and how many of those lie under no gap.
export function bandHeights(page) {
    return page.locator(".bands").evaluate((canvas) => {
        const { width, height, data } = canvas
            .getContext("2d")
            .getImageData(0, 0, canvas.width, canvas.height);
        const columns = Array.from({ length: width }, (_, x) => {
            const alphas = Array.from(
                { length: height },
                (__, row) => data[((height - 1 - row) * width + x) * 4 + 3],
            );
            return { painted: alphas.filter(Boolean).length, solid: [...alphas, 0].indexOf(0) };
        });
        return { height, columns };
    });
}

// The screen position of a share of the bands' width and height.
export async function bandPoint(page, across, up) {
    const { x, y, width, height } = await page.locator(".bands").boundingBox();
    return [Math.round(x + width * across), Math.round(y + height * (1 - up))];
}
