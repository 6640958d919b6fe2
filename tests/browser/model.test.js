// The page of snap-model, in Chromium.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { after, test } from "node:test";
import { launch, ROOT, SCRATCH, tool, withPage } from "./browser.js";

const browser = await launch();
after(() => browser.close());

const model = (name) => join(ROOT, "tests/data/models", name);
const rowsOf = (part, file) => JSON.parse(tool("snap-model", "--show", part, "-f", "json", file));
const section = (page, title) => page.locator(`[data-section="${title}"]`);

function withModel(file, use) {
    const html = join(SCRATCH, "model.html");
    tool("snap-model", "--html", file, "-o", html);
    return withPage(browser, html, use);
}

async function unfold(parent, text) {
    const summary = parent.locator("summary", { hasText: text }).first();
    await summary.click();
    await summary.locator("+ .folded").waitFor();
}

test("the tables hold what the command line prints", () =>
    withModel(model("module.pt"), async (page) => {
        assert.match(await page.title(), /^module\.pt/);
        assert.match(await section(page, "Memory").innerText(), /312 B: 9 tensors in 8 storages/);
        for (const title of ["Memory", "Tensors", "Size", "Zip"]) {
            if (title !== "Memory") await unfold(section(page, title), title);
            const shown = await section(page, title)
                .locator("tbody tr")
                .evaluateAll((rows) =>
                    rows.map((row) => [...row.cells].map((cell) => cell.title || cell.textContent)),
                );
            const printed = rowsOf(title.toLowerCase(), model("module.pt"));
            assert.deepEqual(
                shown,
                printed.map((row) => Object.values(row).map((value) => String(value ?? ""))),
            );
        }
        assert.equal(await section(page, "Code").count(), 0);
    }));

test("sections and branches fold", () =>
    withModel(model("module.pt"), async (page) => {
        const structure = section(page, "Structure");
        const weight = structure.locator('[title="embed.weight"]');
        assert.equal(await weight.count(), 0);
        await unfold(structure, "Embedding");
        assert.match(await weight.innerText(), /weight.*Parameter.*float32 \[10, 4\] cpu/);
        await structure.locator("summary").first().click();
        assert.equal(await weight.isVisible(), false);
    }));

test("a click on code, or the keyboard, shows its origin", () =>
    withModel(model("scripted.pt"), async (page) => {
        const code = section(page, "Code");
        await unfold(code, "Code");
        await unfold(code, "__torch__.py");
        const lines = rowsOf("code", model("scripted.pt"));
        assert.equal(
            await code.locator(".listing > pre").textContent(),
            lines.map((row) => `${row.text}\n`).join(""),
        );
        await code.locator(".piece", { hasText: "torch.relu" }).click();
        const line = lines.find((row) => row.text.includes("torch.relu"));
        assert.equal(await code.locator(".origin h3").innerText(), `${line.source_file}:${line.source_line}`);
        assert.equal(await code.locator("mark").innerText(), "torch.relu");
        assert.match(await code.locator(".origin").innerText(), /# größer als <\/script><b>/);
        await page.keyboard.press("Shift+Tab");
        assert.equal(await code.locator("mark").innerText(), "rows @ self.weight");
    }));

test("traced code shows the stack that made it", () =>
    withModel(model("traced.pt"), async (page) => {
        const code = section(page, "Code");
        await unfold(code, "Code");
        await unfold(code, "code/__torch__.py");
        await code.locator(".piece", { hasText: "torch.mul" }).click();
        assert.match(await code.locator(".origin pre").innerText(), /record_models\.py\(\d+\): forward/);
    }));

test("names and extra files stay text", () =>
    withModel(model("scripted.pt"), async (page) => {
        await unfold(section(page, "Tensors"), "Tensors");
        assert.match(await section(page, "Tensors").innerText(), /table\.é<\/script>/);
        const extras = section(page, "Extras");
        for (const text of ["Extras", "notes.txt", "large.bin"]) await unfold(extras, text);
        assert.equal(await extras.locator("pre").textContent(), "first\n\x1b[2Jsecond");
        assert.match(await extras.innerText(), /--limit 20000/);
    }));

test("a long table comes in batches", () => {
    const file = join(SCRATCH, "many.pt");
    const script = "import checkpoints, sys; checkpoints.sparse_checkpoint(sys.argv[1], [4] * 1500)";
    execFileSync("python3", ["-B", "-c", script, file], { cwd: join(ROOT, "tests") });
    return withModel(file, async (page) => {
        const tensors = section(page, "Tensors");
        await unfold(tensors, "Tensors");
        assert.equal(await tensors.locator("tbody tr").count(), 1000);
        await tensors.getByRole("button", { name: "500 left" }).click();
        assert.equal(await tensors.locator("tbody tr").count(), 1500);
        assert.equal(await tensors.getByRole("button").count(), 0);
    });
});
