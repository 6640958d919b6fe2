"""The shape of the source: layers, headers and names."""
import os
import re

import pytest
from harness import BUILD, ROOT, execute

LAYERS = "base stream pickle snapshot allocator attribute input analysis output cli".split()
HEADERS = sorted((ROOT / "include" / "snap").glob("*.h"))


def symbols(path, *options):
    lines = execute(["nm", "-P", *options, path]).text.splitlines()
    return [line.split()[:2] for line in lines if not line.endswith(":")]


def objects():
    """Each layer's object files."""
    return [(source.parent.name, BUILD / source.relative_to(ROOT).with_suffix(".o"))
            for source in sorted(ROOT.glob("lib/*/*.c"))]


@pytest.fixture(scope="module")
def layer_of_symbol():
    return {name: layer for layer, path in objects() for name, _ in symbols(path, "-g", "--defined-only")}


def includes(path):
    return re.findall(r'^#include [<"]((?:snap|%s)/\S+)[>"]' % "|".join(LAYERS), path.read_text(), re.M)


def test_a_layer_calls_only_those_before_it(layer_of_symbol):
    assert {layer for layer, _ in objects()} == set(LAYERS)
    upward = [(path.name, name) for layer, path in objects() for name, _ in symbols(path, "-u")
              if LAYERS.index(layer_of_symbol.get(name, "base")) > LAYERS.index(layer)]
    assert upward == []


def test_a_layer_includes_only_those_before_it(layer_of_symbol):
    def rank(header):
        """A public header is in the last layer that defines what it declares, or that it includes."""
        folder = header.split("/")[0]
        if folder != "snap":
            return LAYERS.index(folder)
        path = ROOT / "include" / header
        code = re.sub(r"//.*", "", path.read_text())
        names = [name for name in re.findall(r"(\w+)\(", code) if name in layer_of_symbol]
        own = [LAYERS.index(layer_of_symbol[name]) for name in names]
        return max([0, *own, *map(rank, includes(path))])

    upward = [(str(path.relative_to(ROOT)), header) for path in sorted(ROOT.glob("lib/*/*.[ch]"))
              for header in includes(path) if rank(header) > LAYERS.index(path.parent.name)]
    assert upward == []


def test_public_names_start_with_snap(layer_of_symbol):
    assert [name for name in layer_of_symbol if not name.startswith("snap_")] == []


def test_the_library_has_no_mutable_globals_and_never_exits():
    table = execute(["objdump", "-t", BUILD / "libsnap.a"]).text
    assert re.findall(r" O \.t?(?:data|bss)(?:\.rel(?:\.local)?)?\s.*", table) == []
    assert re.findall(r"\*UND\*.* (?:exit|abort)$", table, re.M) == []


@pytest.mark.parametrize("header", HEADERS, ids=lambda path: path.name)
def test_a_public_header_is_documented_and_compiles_alone(header):
    assert header.read_text().startswith("// ")
    compiler = os.environ.get("CC", "cc").split()
    execute([*compiler, "-std=c11", "-Wall", "-Wextra", "-Wpedantic", "-Werror", "-fsyntax-only",
             f"-I{ROOT}/include", "-xc", "-"], input=f"#include <snap/{header.name}>\ntypedef int used;\n")
