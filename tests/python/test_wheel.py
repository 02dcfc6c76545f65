"""That the package brings all it needs, and keeps it apart from other packages' libraries."""

import subprocess
import sys
from pathlib import Path

import pytest
from queries import JOIN, JOIN_ROWS, PATIENCE_SECONDS, run_python

import merganser

OTHERS = "import duckdb, pyarrow, pandas, ray"


@pytest.mark.parametrize("imports", [f"{OTHERS}, merganser", f"import merganser; {OTHERS}"])
def test_it_shares_a_process_in_either_order(imports: str) -> None:
    script = f"""
{imports}
for connection in (duckdb.connect(), merganser.connect(segments=3)):
    try:
        connection.sql("SELECT 'x'::INTEGER").fetchall()
    except (duckdb.Error, merganser.Error):
        print(connection.sql({JOIN!r}).fetchall())
"""
    assert run_python(script) == f"{JOIN_ROWS}\n" * 2


def test_python_exits_cleanly_with_a_frame_half_read() -> None:
    script = """
import merganser, pyarrow
connection = merganser.connect(segments=2).register("t", pyarrow.table({"i": range(1000000)}))
result = connection.sql("FROM t")
print(len(result.fetchone()))
"""
    assert run_python(script) == "1\n"


def test_it_loads_only_its_own_libraries_and_the_systems() -> None:
    package = Path(merganser.__file__).parent
    for binary in (*package.glob("_native.*.so"), package / "bin" / "merganser"):
        lines = subprocess.check_output(["ldd", binary], text=True).splitlines()
        libraries = dict(line.strip().rpartition(" (")[0].split(" => ") for line in lines if " => " in line)
        foreign = {name.partition(".")[0] for name, path in libraries.items() if not path.startswith(str(package))}
        assert "libduckdb-merganser.so" in libraries
        assert foreign <= {"libc", "libdl", "libgcc_s", "libm", "libpthread", "librt"}


def test_the_command_runs_a_join() -> None:
    command = [sys.executable, "-m", "merganser", "--adaptive", "--segments", "3", "--csv", "-c", JOIN]
    assert subprocess.check_output(command, text=True, timeout=PATIENCE_SECONDS).splitlines()[1:] == ["1000,4500"]
