"""The cost model's constants, from several runs of `merganser --calibrate`."""

import re
from functools import partial
from pathlib import Path

from devtool import environment
from devtool.bench import watched
from devtool.paths import PROGRAM
from devtool.study.joins import TIMEOUT_SECONDS
from devtool.study.results import Record, Results

SEGMENT_COUNTS = (2, 4, 8)
RUNS = 3


def _calibrate(segments: int) -> Record:
    command: list[str | Path] = [PROGRAM, "--segments", str(segments), "--threads", "1", "--calibrate"]
    output = watched.run(command, environment.for_building(), Path.cwd(), TIMEOUT_SECONDS).output
    return {name: float(value) for name, value in re.findall(r"SET (cost_\w+) = ([^;]+);", output)}


def measure(results: Results) -> None:
    for run in range(RUNS):
        for segments in SEGMENT_COUNTS:
            results.ensure("constants", {"segments": segments, "run": run}, partial(_calibrate, segments))
