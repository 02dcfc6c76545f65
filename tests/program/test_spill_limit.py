"""Spilling stays within max_temp_directory_size."""

import pytest
from program import output, run

JOIN = "SELECT count(*) AS n FROM range(3000000) a(k) JOIN range(3000000) b(k) ON hash(a.k) = hash(b.k)"


@pytest.mark.parametrize("segments", ["1", "3"])
def test_holds_stop_at_the_limit_and_give_their_space_back(segments):
    options = ("--segments", segments, "--set", "debug_force_spill=on", "--csv")
    done = run(*options, "--set", "max_temp_directory_size=5MB", "-c", JOIN)
    assert (done.returncode, "more than 4.7 MiB, which is max_temp_directory_size" in done.stderr) == (1, True)
    assert output(*options, "--set", "max_temp_directory_size=100MB", "-c", f"{JOIN};" * 4) == "n\n3000000\n" * 4
