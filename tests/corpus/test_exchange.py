"""Exports, slices and databases of every snapshot."""
import pytest

from exchange import check_database, check_json, check_parts, check_pickle
from harness import corpus

# Its events contradict its dumped state, and a snapshot can't hold the counters that replay salvages.
CONSISTENT = [case for case in corpus() if case.id != "synthetic-mosaic-fixture"]


@pytest.mark.parametrize("path", corpus("recorded"))
def test_pickle(path):
    check_pickle(path)


@pytest.mark.parametrize("path", CONSISTENT)
def test_json(path):
    check_json(path)


@pytest.mark.parametrize("path", CONSISTENT)
def test_parts(path):
    check_parts(path, "--slices", 11)


@pytest.mark.parametrize("path", corpus())
def test_database(path):
    check_database(path)
