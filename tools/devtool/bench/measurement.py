"""What one side made of one query."""

import statistics
from dataclasses import dataclass, field
from typing import Literal

from devtool.bench.reference import Reference
from devtool.bench.sides import FLOOR, Merganser, Profile, Side
from devtool.bench.suites import Suite
from devtool.bench.watched import QueryError


@dataclass
class Measurement:
    status: Literal["ok", "wrong", "cannot run"] = "ok"
    detail: str = ""
    seconds: list[float] = field(default_factory=list)
    peak_bytes: int = 0
    profile: Profile | None = None

    def median(self) -> float:
        return statistics.median(self.seconds)


# By query, then by side.
Results = dict[str, dict[str, Measurement]]


@dataclass(frozen=True)
class Trial:
    """One process's worth of runs."""

    suite: Suite
    warm_ups: int
    runs: int
    timeout: float

    def add_to(self, measurement: Measurement, side: Side, query: str) -> None:
        """Checks the rows of every run, warm-ups too."""
        reference = Reference(self.suite, query)
        try:
            runs = side.run(self.suite, query, self.warm_ups + self.runs, self.timeout)
        except QueryError as error:
            measurement.status, measurement.detail = "cannot run", str(error)
            return
        measurement.seconds += runs.seconds[self.warm_ups :]
        measurement.peak_bytes = max(measurement.peak_bytes, runs.peak_bytes)
        measurement.profile = runs.profile
        for rows in runs.results if side.name != FLOOR else []:
            if difference := reference.difference(rows, strict=isinstance(side, Merganser)):
                measurement.status, measurement.detail = "wrong", difference
                return
