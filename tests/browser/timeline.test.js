// Using the timeline, by pointer and by keyboard.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { launch, withPage } from "./browser.js";
import {
    bandHeights,
    bandPoint,
    cursor,
    fragment,
    makePage,
    moveCursor,
    press,
    recording,
    rows,
    settle,
    siteRows,
    sizes,
} from "./viewer.js";

const browser = await launch();
after(() => browser.close());

const LM = recording("lm");
const LM_PAGE = makePage(LM);
const EVENTS = rows("snap-events", LM);
const [PEAK] = rows("snap-peak", "-m", "allocated", LM);
const sum = (list, field) => list.reduce((total, row) => total + row[field], 0);

function onTimeline(state, use, options = {}) {
    const ready = async (page) => {
        await settle(page);
        await use(page);
    };
    return withPage(browser, LM_PAGE, ready, { fragment: `view=timeline&${state}`, ...options });
}

async function selectedBlock(page) {
    const number = (await page.locator(".block h2").textContent()).replace(/\D/g, "");
    return rows("snap-blocks", "--block", number, LM)[0];
}

for (const [from, to] of [
    [-1, EVENTS.length],
    [1000, 1200],
]) {
    test(`the bands reach the counter in each column of events ${from} to ${to}`, () =>
        onTimeline(`from=${from}&to=${to}&low=0&high=${PEAK.bytes}`, async (page) => {
            const { height, columns } = await bandHeights(page);
            const edge = (column) => Math.floor(from + ((to - from) * column) / columns.length);
            columns.forEach(({ painted, solid }, column) => {
                const shown = EVENTS.slice(
                    Math.max(edge(column), 0),
                    Math.max(edge(column + 1), edge(column) + 1),
                );
                const most = Math.max(0, ...shown.map(({ allocated }) => allocated));
                assert(Math.abs(painted - (most / PEAK.bytes) * height) <= 0.501, `column ${column}`);
                assert.equal(solid, painted);
            });
        }));
}

test("the wheel zooms around the pointer, a drag pans, and the minimap moves the view", () =>
    onTimeline("", async (page) => {
        const view = () => fragment(page).then((state) => [Number(state.from), Number(state.to)]);
        await page.mouse.move(...(await bandPoint(page, 0.25, 0.5)));
        await page.mouse.wheel(0, -500);
        await settle(page);
        const [from, to] = await view();
        const length = to - from;
        assert(Math.abs(length - EVENTS.length / 4) < 2);
        assert(Math.abs(from + length / 4 - EVENTS.length / 4) < 10);

        await page.mouse.down();
        await page.mouse.move(...(await bandPoint(page, 0.05, 0.5)), { steps: 3 });
        await page.mouse.up();
        assert(Math.abs((await view())[0] - from - length / 5) < 3);

        const strip = await page.locator(".minimap").boundingBox();
        await page.mouse.click(strip.x + strip.width * 0.75, strip.y + 10);
        assert(Math.abs((await view())[0] + length / 2 - EVENTS.length * 0.75) < 10);
    }));

test("pointing gives a block's size, and a click its stacks, ready to copy", () =>
    onTimeline(
        "",
        async (page) => {
            const point = await bandPoint(page, PEAK.event / EVENTS.length - 0.02, 0.3);
            await page.mouse.move(...point);
            const [tipSize] = await sizes(page, ".tip");
            assert.match(await page.locator(".tip").textContent(), /lives [\d,]+ events/);
            await page.mouse.click(...point);
            await settle(page);
            const block = await selectedBlock(page);
            assert.equal(tipSize, block.block_size);
            assert(block.born <= (await cursor(page)) && (await cursor(page)) < block.died);
            assert.equal(await page.locator(".block code").textContent(), `0x${block.address.toString(16)}`);

            const stack = page.locator(".stack").first();
            assert((await stack.textContent()).includes(block.site));
            assert.doesNotMatch(await stack.textContent(), /_call_impl/);
            await page.getByRole("button", { name: "All frames" }).click();
            await settle(page);
            assert.match(await stack.textContent(), /_call_impl/);
            await page.getByRole("button", { name: "Copy" }).first().click();
            await page.getByText("Copied").waitFor();
            assert.equal(
                await page.evaluate(() => navigator.clipboard.readText()),
                await stack.textContent(),
            );
        },
        { permissions: ["clipboard-read", "clipboard-write"] },
    ));

test("the smallest block can be zoomed to and clicked", () => {
    const live = rows("snap-blocks", "--at", "peak", LM);
    const smallest = live.findLast(({ block_size }) => block_size === 512);
    return onTimeline(`block=${smallest.block}`, async (page) => {
        await press(page, "z");
        const { from, to, low, high } = await fragment(page);
        await press(page, "Escape");
        const under = sum(
            live.filter(({ block }) => block < smallest.block),
            "block_size",
        );
        await page.mouse.click(
            ...(await bandPoint(
                page,
                (PEAK.event + 0.5 - from) / (to - from),
                (under + 256 - low) / (high - low),
            )),
        );
        await settle(page);
        assert.equal((await selectedBlock(page)).block, smallest.block);
    });
});

test("a search sums what --grep selects", () =>
    onTimeline("", async (page) => {
        const expected = (pattern) => [
            sum(rows("snap-stacks", "--grep", pattern, "--at", PEAK.event, LM), "bytes"),
            sum(rows("snap-events", "--grep", pattern, "--action", "alloc", LM), "block_size"),
        ];
        const before = await page.locator(".bands").screenshot();
        await page.getByLabel("Search").fill("Activations.py");
        await settle(page);
        assert.deepEqual(await sizes(page, ".found"), expected("activations\\.py"));
        assert.equal(sum(await siteRows(page, ".sites"), "bytes"), expected("activations\\.py")[0]);
        assert.notDeepEqual(await page.locator(".bands").screenshot(), before);

        await page.getByLabel("Search").fill("loss_utils|adam");
        await settle(page);
        assert.deepEqual(await sizes(page, ".found"), [0, 0]);
        await page.getByLabel("Regular expression").click();
        await settle(page);
        assert.deepEqual(await sizes(page, ".found"), expected("loss_utils|adam"));
        await page.getByLabel("Search").fill("(");
        await settle(page);
        assert.match(await page.locator(".found").textContent(), /Invalid regular expression/);
    }));

test("a range shows what grew in it", () =>
    onTimeline("", async (page) => {
        await page.keyboard.down("Shift");
        await page.mouse.move(...(await bandPoint(page, 0.02, 0.5)));
        await page.mouse.down();
        await page.mouse.move(...(await bandPoint(page, 0.4, 0.5)), { steps: 2 });
        await page.mouse.up();
        await settle(page);
        const { since, until } = await fragment(page);
        const growth = EVENTS[until].allocated - EVENTS[since].allocated;
        assert(growth > 0);
        assert.deepEqual(await sizes(page, ".growth header"), [growth]);
        assert.equal(sum(await siteRows(page, ".growth"), "bytes"), growth);
    }));

test("the site table sorts, and the flame graph widens a frame", () =>
    onTimeline("", async (page) => {
        const largestFirst = await sizes(page, ".sites");
        await page.getByRole("button", { name: "bytes ↓" }).click();
        await settle(page);
        assert.deepEqual(await sizes(page, ".sites"), largestFirst.reverse());

        await page.getByRole("button", { name: "Flame graph" }).click();
        const frame = page.locator(".flames").getByRole("button", { name: "train.py:77" });
        const width = async (locator) => (await locator.boundingBox()).width;
        const whole = await width(page.locator(".flames"));
        const share = Number(await frame.getAttribute("value")) / PEAK.bytes;
        assert(Math.abs((await width(frame)) - whole * share) < 1);
        await frame.click();
        await settle(page);
        assert.equal(await width(frame), whole);
    }));

test("the address map steps event by event, and a click in it selects a live block", () =>
    onTimeline("panel=map", async (page) => {
        const { event } = EVENTS.find(({ action, size }) => action === "alloc" && size > 100 << 20);
        await moveCursor(page, event - 1);
        const before = await page.locator(".map canvas").screenshot();
        await page.getByLabel("Next event").click();
        await settle(page);
        assert.equal(await cursor(page), event);
        assert.notDeepEqual(await page.locator(".map canvas").screenshot(), before);
        await page.locator(".map canvas").click({ position: { x: 1, y: 8 } });
        await settle(page);
        const lowest = Math.min(...rows("snap-blocks", "--at", event, LM).map(({ address }) => address));
        assert.equal((await selectedBlock(page)).address, lowest);
    }));

test("the keyboard alone does it all", () =>
    withPage(browser, LM_PAGE, async (page) => {
        await press(page, "Tab", "Tab", "Enter");
        await press(page, "+", "+", "ArrowRight", "Shift+ArrowUp");
        const { from, to, low, high } = await fragment(page);
        assert(Math.abs(to - from - EVENTS.length / 4) < 2 && high - low < PEAK.bytes);
        await press(page, "Home", ".", ".", ".", ",", "[", "p", "]", "ArrowUp");
        assert.equal(await cursor(page), PEAK.event);
        assert.deepEqual(await sizes(page, ".growth header"), [PEAK.bytes - EVENTS[1].allocated]);
        assert.equal((await selectedBlock(page)).block, 0);
        await press(page, "/", "a", "d", "a", "m", "Enter", "ArrowUp");
        assert.equal((await selectedBlock(page)).category, "optimizer");
        await press(page, "?");
        assert(await page.getByRole("dialog").isVisible());
    }));

test("the URL brings the view back", () =>
    onTimeline("", async (page) => {
        await page.getByLabel("Colour by").selectOption("category");
        await page.locator(".legend").getByText("gradient").click();
        await page.getByLabel("Switch between light and dark").click();
        await press(page, "+", "Shift+ArrowRight", "ArrowUp");
        const state = await fragment(page);
        const shown = () => Promise.all([page.locator("main").innerText(), bandHeights(page), cursor(page)]);
        const before = await shown();
        await page.reload();
        await settle(page);
        assert.deepEqual([state.theme, state.search], ["dark", "category=gradient"]);
        assert.deepEqual(await shown(), before);
    }));

test("a fragment of nonsense shows the whole trace", () =>
    onTimeline(
        "file=9&device=x&from=1e999&to=-&low=-5&high=1e300&at=abc&since=-9&until=1e99&block=0.5&colour=constructor&panel=__proto__&sort=x",
        async (page) => {
            assert.equal(await cursor(page), PEAK.event);
            assert.equal(sum(await siteRows(page, ".sites"), "bytes"), PEAK.bytes);
        },
    ));
