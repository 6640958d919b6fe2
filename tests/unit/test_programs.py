"""Runs each C program in this folder."""
import pytest
from harness import BUILD, ROOT, execute


@pytest.mark.parametrize("name", sorted(path.stem for path in (ROOT / "tests" / "unit").glob("*.c")))
def test_program(name):
    execute([BUILD / "tests" / "unit" / name], cwd=ROOT)
