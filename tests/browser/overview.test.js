// The overview, devices and ranks, and what keeps the page safe to open.
import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { pathToFileURL } from "node:url";
import { SCRATCH, launch, tool, withPage } from "./browser.js";
import { cursor, makePage, press, recording, rows, settle, siteRows, sizes } from "./viewer.js";

const browser = await launch();
after(() => browser.close());

for (const [name, verdict] of [
    ["lm-oom", "capacity"],
    ["lm-oom-capped", "limit"],
    ["oom-fragmented", "fragmentation"],
]) {
    test(`the verdict on ${name} is ${verdict}`, () =>
        withPage(browser, makePage(recording(name)), async (page) => {
            const oom = rows("snap-oom", recording(name)).at(-1);
            assert.equal(await page.locator(".diagnosis h3").textContent(), `Out of memory: ${verdict}`);
            assert.deepEqual(await sizes(page, ".diagnosis dl"), [oom.size]);
            assert.equal(await page.locator(".diagnosis dd").last().textContent(), oom.remedy);
            await page.locator(".diagnosis dl button").click();
            await settle(page);
            assert.equal(await cursor(page), oom.event);
        }));
}

test("a leak is listed, and a click highlights it", () => {
    const leaky = recording("habits/leak-outputs");
    const [leak] = rows("snap-leaks", leaky);
    return withPage(browser, makePage(leaky), async (page) => {
        assert.deepEqual((await siteRows(page, ".leaks"))[0], {
            key: leak.site,
            via: null,
            op: null,
            bytes: leak.bytes_per_step,
        });
        await page.locator(".leaks button").first().click();
        await settle(page);
        assert.deepEqual([...new Set((await siteRows(page, ".sites")).map(({ key }) => key))], [leak.site]);
    });
});

test("the picker switches device, and Back returns to the overview", () =>
    withPage(browser, makePage(recording("pipeline")), async (page) => {
        await page.getByRole("button", { name: "Timeline", exact: true }).click();
        const peaks = rows("snap-peak", "-m", "allocated", recording("pipeline"));
        assert.equal(peaks.length, 2);
        for (const [index, { bytes, event }] of [...peaks.entries()].reverse()) {
            await page.getByLabel("Device").selectOption({ index });
            await settle(page);
            await settle(page);
            assert.deepEqual(
                [await cursor(page), ...(await sizes(page, ".counters .allocated"))],
                [event, bytes],
            );
        }
        await page.goBack();
        await page.waitForSelector(".device");
    }));

test("the ranks of a job share a page, which names the suspect", () => {
    const ranks = [0, 1, 2, 3].map((rank) => recording(`ranks/rank${rank}`));
    const table = rows("snap-ranks", ...ranks);
    return withPage(browser, makePage(...ranks), async (page) => {
        assert.match(await page.locator(".ranks h2").textContent(), /rank 2/);
        assert.deepEqual(
            await sizes(page, ".ranks td:nth-child(6)"),
            table.map(({ peak }) => peak),
        );
        assert.equal(await page.locator(".chart path").count(), 4);
        await page.locator("tr", { hasText: "suspect" }).getByRole("button", { name: "step" }).click();
        await settle(page);
        assert.equal(await cursor(page), table[2].rise_event);
        assert.match(await page.getByLabel("Device").inputValue(), /^rank2/);
    });
});

test("a file without history says how to record one", () =>
    withPage(browser, makePage(recording("mlp-no-history")), async (page) => {
        assert.match(await page.locator(".notice").textContent(), /_record_memory_history/);
    }));

test("a what-if says that it is simulated", () => {
    const stream = join(SCRATCH, "whatif");
    tool("snap-whatif", "--conf", "expandable_segments:True", "-o", stream, recording("mlp"));
    return withPage(browser, makePage(stream), async (page) => {
        assert.match(await page.locator(".bar .badge").textContent(), /simulated.*expandable_segments/);
    });
});

test("a slice keeps its event numbers", () => {
    const slice = join(SCRATCH, "slice");
    tool("snap-slice", "--from", "2000", "--to", "2500", "-o", slice, recording("lm"));
    const events = rows("snap-events", recording("lm"));
    return withPage(browser, makePage(slice), async (page) => {
        await page.getByText("Open the timeline").click();
        await settle(page);
        await press(page, "Home", ".", ".");
        assert.deepEqual(
            [await cursor(page), ...(await sizes(page, ".counters .allocated"))],
            [2001, events[2001].allocated],
        );
    });
});

test("odd text stays text", () => {
    const odd = join(SCRATCH, "<!--<script><img src=x onerror=alert(1)>");
    writeFileSync(odd, readFileSync(recording("odd-text")));
    return withPage(browser, makePage(odd), async (page) => {
        assert.equal(await page.locator("h1").textContent(), "<!--<script><img src=x onerror=alert(1)>");
        await page.getByText("Open the timeline").click();
        await settle(page);
        const blocks = rows("snap-blocks", "--at", "peak", odd).sort((a, b) => a.block - b.block);
        assert(blocks.some(({ site }) => site.includes("<")));
        for (const { site } of blocks) {
            await press(page, "ArrowUp");
            assert((await page.locator(".stack").first().textContent()).includes(site));
        }
        assert.equal(await page.locator("img, main script").count(), 0);
    });
});

test("the policy stops any script but the page's own", async () => {
    const file = makePage(recording("mlp"));
    writeFileSync(
        file,
        readFileSync(file, "utf8").replace("<body>", "<body><script>window.ran = true</script>"),
    );
    const page = await browser.newPage();
    await page.goto(pathToFileURL(file).href);
    await page.waitForSelector(".device");
    assert.equal(await page.evaluate(() => window.ran), undefined);
    await page.close();
});
