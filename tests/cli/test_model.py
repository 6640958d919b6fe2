"""snap-model on files that PyTorch wrote: see tests/data/models/record_models.py."""
import gzip
import re
import zipfile
from pathlib import Path

import pytest
from harness import DATA, refused, rows, run, terminal

MODELS = DATA / "models"
ARCHIVES = sorted(path.name for path in MODELS.glob("*.pt") if path.name != "legacy.pt")


def show(part, name, *arguments):
    return rows("snap-model", "--show", part, MODELS / name, *arguments)


def tensors(name):
    return {row["name"]: row for row in show("tensors", name)}


def memory(name):
    return [tuple(row.values()) for row in show("memory", name)]


def entries(name):
    with zipfile.ZipFile(MODELS / name) as archive:
        return archive.infolist()


def recorded_line(text):
    lines = (MODELS / "record_models.py").read_text().splitlines()
    (number,) = [number for number, line in enumerate(lines, 1) if text in line]
    return number


@pytest.mark.parametrize("name", ARCHIVES)
def test_memory_is_the_sum_of_the_data_entries(name):
    data = [entry for entry in entries(name) if re.search(r"/(data|constants)/\d+$", entry.filename)]
    table = show("memory", name)
    assert list(table[0]) == ["device", "dtype", "storages", "bytes"]
    assert sum(row["bytes"] for row in table) == sum(entry.file_size for entry in data) > 0
    assert sum(row["storages"] for row in table) == len(data)
    assert run("snap-model", MODELS / name).stderr == ""


@pytest.mark.parametrize("name", ARCHIVES)
def test_size_and_entries_agree_with_zipfile(name):
    listed = entries(name)
    methods = {zipfile.ZIP_STORED: "stored", zipfile.ZIP_DEFLATED: "compressed"}
    assert [tuple(row.values()) for row in show("zip", name)] == [
        (entry.filename, entry.file_size, entry.compress_size, methods[entry.compress_type])
        for entry in listed]
    size = (MODELS / name).stat().st_size
    stored = sum(entry.file_size for entry in listed if not entry.compress_type)
    compressed = sum(entry.compress_size for entry in listed if entry.compress_type)
    assert show("size", name) == [
        {"file": size, "stored": stored, "compressed": compressed, "overhead": size - stored - compressed}]


def test_the_checkpoint_has_tied_weights_and_a_view():
    shared = {name: row["shares"] for name, row in tensors("checkpoint.pt").items() if row["shares"]}
    assert shared == {"model.3.weight": "model.0.weight", "view": "model.1.weight"}


def test_every_dtype_has_its_name_and_size():
    sizes = {entry.filename.split("/", 1)[1]: entry.file_size for entry in entries("dtypes.pt")}
    found = tensors("dtypes.pt")
    assert len(found) == 27
    for name, row in found.items():
        assert (row["dtype"], row["shape"], row["bytes"]) == (name, "[3, 5]", sizes[row["storage"]])
    assert {row[1] for row in memory("dtypes.pt")} == set(found)


def test_devices_stay_apart_and_meta_tensors_take_nothing():
    assert memory("devices.pt") == [
        ("cpu", "float32", 1, 8), ("cuda:0", "float32", 1, 12), ("cuda:1", "float16", 1, 8)]
    meta = [row for row in tensors("devices.pt").values() if row["device"] == "meta"]
    assert [(row["shape"], row["storage"]) for row in meta] == [("[1000, 1000]", None)] * 2


def test_views_share_a_storage_and_a_slice_brings_all_of_its_own():
    found = tensors("views.pt")
    assert [name for name in found if found[name]["shares"] == "base"] == ["again", "row", "turned", "wide"]
    assert (found["row"]["offset"], found["turned"]["stride"], found["wide"]["bytes"]) == (4, "[1, 4]", 144)
    assert [found["slice"][column] for column in ("bytes", "storage_bytes", "shares")] == [8, 400, None]
    assert (found["scalar"]["shape"], found["empty"]["bytes"]) == ("[]", 0)


def test_a_pickled_module_names_its_tensors_as_its_state_dict_does():
    whole = tensors("module.pt")
    assert list(whole) == list(tensors("protocol5.pt"))
    assert (whole["head.weight"]["shares"], whole["head.weight"]["type"]) == ("embed.weight", "Parameter")
    text = run("snap-model", "--show", "structure", MODELS / "module.pt").text
    assert "\n  embed: torch.nn.modules.sparse.Embedding\n" in text
    assert "\n    weight: Parameter float32 [10, 4] cpu, 160 B\n" in text
    assert "\n    owner: __main__.Net (a cycle" in text


@pytest.mark.parametrize("name, tensor, facts", [
    ("sparse.pt", "coo", ("sparse_coo", "float32", "[4, 4]", None)),
    ("sparse.pt", "coo.indices", ("Tensor", "int64", "[2, 4]", 64)),
    ("sparse.pt", "csr.values", ("Tensor", "float64", "[4]", 32)),
    ("quantized.pt", "nibbles", ("Tensor", "quint4x2", "[6, 4]", 12)),
    ("quantized.pt", "channel.scale", ("Tensor", "float64", "[6]", 48)),
    ("subclasses.pt", "tagged", ("Tagged", "float32", "[7]", 28)),
    ("subclasses.pt", "noted.note", ("Tensor", "int8", "[1]", 1)),
    ("subclasses.pt", "two", ("TwoTensor", "float32", "[5]", 20)),
    ("subclasses.pt", "storage", ("Storage", "uint8", None, 44)),
    ("traced.pt", "CONSTANTS.c0", ("Tensor", "float32", "[3, 4]", 48)),
    ("scripted.pt", "table.é</script>", ("Tensor", "float16", "[5]", 10)),
])
def test_kinds_of_tensor(name, tensor, facts):
    row = tensors(name)[tensor]
    assert (row["type"], row["dtype"], row["shape"], row["bytes"]) == facts


def test_the_old_format_gives_what_the_same_module_gives_in_an_archive():
    assert memory("legacy.pt") == memory("scripted.pt")
    assert list(tensors("legacy.pt")) == list(tensors("scripted.pt"))
    assert show("structure", "legacy.pt")[0]["type"] == "__main__.Typed"
    assert "old format" in refused("snap-model", "--show", "zip", MODELS / "legacy.pt")


@pytest.mark.parametrize("name, code, python", [
    ("scripted.pt", "torch.matmul", "rows @ self.weight"),
    ("scripted.pt", "torch.add", "self.sizes[0]"),
    ("traced.pt", "torch.mul", "* self.scale"),
])
def test_code_has_its_original_file_and_line(name, code, python):
    (row,) = [row for row in show("code", name) if code in row["text"]]
    place = f"/srv/models/record_models.py:{recorded_line(python)}"
    assert f"{row['source_file']}:{row['source_line']}" == place
    assert re.search(f"{code}.*# {place}\n", run("snap-model", "--show", "code", MODELS / name).text)


def test_code_is_whole_and_a_checkpoint_has_none():
    with zipfile.ZipFile(MODELS / "scripted.pt") as archive:
        source = archive.read("scripted/code/__torch__.py").decode()
    lines = show("code", "scripted.pt")
    assert [row["text"] for row in lines] == source.splitlines()
    assert lines[0]["source_file"] is None
    result = run("snap-model", "--show", "code", MODELS / "module.pt")
    assert result.text == "" and "no TorchScript code" in result.stderr


def test_extras_stop_at_the_limit_and_stay_text():
    assert {row["name"]: row["text"] for row in show("extras", "scripted.pt")} == {
        "extra/large.bin": None,
        "extra/notes.txt": "first\n\x1b[2Jsecond",
        "constants.pkl": "CONSTANTS: ()\n"}
    assert show("extras", "scripted.pt", "--limit", "20000")[0]["text"] == "x" * 20000
    shown = terminal("snap-model", "--show", "extras", MODELS / "scripted.pt")
    assert "first\n\\x1b[2Jsecond" in shown and "--limit 20000" in shown
    assert "Tensor float32 [3, 4] cpu" in show("extras", "traced.pt")[-1]["text"]


@pytest.mark.parametrize("name", [*ARCHIVES, "legacy.pt"])
def test_the_summary_fits_a_screen(name):
    lines = terminal("snap-model", MODELS / name).splitlines()
    assert len(lines) <= 24 and max(map(len, lines)) <= 80


def test_the_summary_has_the_total_the_parts_and_the_imports():
    text = run("snap-model", MODELS / "module.pt").text
    assert "take 312 B: 9 tensors in 8 storages" in text
    assert re.search(r"152 B +48.7% \S+ +layers\n", text)
    assert text.endswith("(see --pickle):\n  __main__.Net\n")
    assert run("snap-model", "-c", "bytes", "-H", MODELS / "module.pt").text == "312\n"


@pytest.mark.parametrize("name", ["module.pt", "legacy.pt"])
def test_pipes_and_gzip_give_the_same(name):
    content = (MODELS / name).read_bytes()
    Path("packed").write_bytes(gzip.compress(content))
    for part in "size", "tensors":
        assert rows("snap-model", "--show", part, input=content) == show(part, name)
        assert rows("snap-model", "--show", part, "packed") == show(part, name)
        with (MODELS / name).open("rb") as file:
            assert rows("snap-model", "--show", part, stdin=file) == show(part, name)


def test_options_that_clash_are_refused():
    assert "--pickle" in refused("snap-model", "--pickle", "--html", MODELS / "module.pt")
    assert "-f" in refused("snap-model", "--html", "-f", "json", MODELS / "module.pt")
    assert "-o" in terminal("snap-model", "--html", MODELS / "module.pt", status=2)
