"""Checking files in batches finds what checking them alone would, and nothing else."""

import pytest

from devtool import tidy

SOURCES = {
    "first.cpp": "namespace { int helper() { return 1; } }\nint first() { return helper(); }\n",
    "clashes.cpp": "namespace { int helper() { return 2; } }\nint second() { return helper(); }\n",
    "misnamed.cpp": "int BadName() { return 3; }\n",
    "fine.cpp": "int fourth() { return 4; }\n",
}


@pytest.mark.parametrize("names", [["fine.cpp", "misnamed.cpp"], list(SOURCES)])
def test_only_the_faulty_file_of_a_batch_is_blamed(tmp_path, monkeypatch, names):
    monkeypatch.setattr(tidy, "_clean_marker", lambda unit: tmp_path / "clean" / unit.source.name)
    for name in names:
        (tmp_path / name).write_text(SOURCES[name])
    [finding] = tidy._findings([tidy.Unit(tmp_path / name, (), precompiled=False) for name in names], header=None)
    assert "invalid case style for function 'BadName'" in finding
    assert {marker.name for marker in (tmp_path / "clean").iterdir()} == set(names) - {"misnamed.cpp"}
