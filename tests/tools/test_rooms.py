import pytest

from devtool import rooms
from devtool.process import DevError

ROOMS = """merganser_room(base USES Threads::Threads)
merganser_room(scan/text DUCKDB USES merganser_base)
merganser_room(scan DUCKDB USES merganser_text)
merganser_room(shell USES $<LINK_ONLY:merganser_scan>)
"""


def faults_of(root, file, header, listed=ROOMS):
    (root / "CMakeLists.txt").write_text(listed)
    for name in ("base/a.h", "scan/text/a.h", "scan/a.h", file):
        (root / "src" / name).parent.mkdir(parents=True, exist_ok=True)
        (root / "src" / name).write_text(f'#include "{header}"\n' if name == file else "")
    return rooms.faults(root)


@pytest.mark.parametrize(("file", "header"), [("scan/b.h", "base/a.h"), ("scan/text/b.cpp", "duckdb/main/config.hpp")])
def test_a_room_may_include_what_it_uses(tmp_path, file, header):
    assert faults_of(tmp_path, file, header) == []


@pytest.mark.parametrize(
    ("file", "header", "fault"),
    [
        ("scan/text/b.h", "scan/a.h", "scan/text does not use scan"),
        ("shell/b.cpp", "scan/a.h", "shell does not use scan"),
        ("base/b.h", "duckdb.hpp", "base does not use DuckDB"),
        ("attic/b.h", "base/a.h", "is in no room"),
    ],
)
def test_any_other_include_is_a_fault(tmp_path, file, header, fault):
    (found,) = faults_of(tmp_path, file, header)
    assert fault in found


def test_rooms_cannot_use_each_other(tmp_path):
    with pytest.raises(DevError, match="not listed before"):
        faults_of(tmp_path, "base/b.h", "base/a.h", "merganser_room(base USES merganser_scan)\n" + ROOMS)
