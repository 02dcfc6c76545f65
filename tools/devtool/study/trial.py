"""Predicted against actual, on random joins to which no constant was fitted."""

import math
import random
import statistics
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial

from devtool.study import figures, joins
from devtool.study.figures import MOTIONS, join_of, loses, table
from devtool.study.joins import ADAPTIVE, FORCED, SHARED_MEMORY, Join
from devtool.study.results import Record, Results
from devtool.study.sweeps import PROBE_ROWS, linear_tie

POINTS = 48
# Among so many comparisons some fail by chance, so a point that fails is measured anew, and more often.
RUNS, RETRIAL_RUNS = 5, 15
# Each other rule's choice from exact sizes: whether it broadcasts.
RIVALS: dict[str, Callable[[Join], bool]] = {
    "64 MiB": lambda join: join.build_rows * join.build_width <= 64 << 20,
    "100,000 rows": lambda join: join.build_rows <= figures.LARGE_ROWS,
    "Linear": lambda join: join.build_rows < linear_tie(join.probe_rows, join.segments),
}


def random_joins(seed: int) -> Iterator[Join]:
    dice = random.Random(seed)

    def between(low: float, high: float) -> float:
        return math.exp(dice.uniform(math.log(low), math.log(high)))

    for _ in range(POINTS):
        link = dice.choice([SHARED_MEMORY, SHARED_MEMORY, "1gbit", "100mbit"])
        segments = dice.choice([3, 5, 6, 12, 24] if link == SHARED_MEMORY else [3, 5, 6])
        build_width, probe_width = dice.choice([16, 24, 48]), dice.choice([16, 24, 48])
        # The larger of the two motions' bytes is fixed, so that no point takes long.
        budget = PROBE_ROWS[link] * 16 * between(1, 3)
        copied_over_hashed = between(1 / 40, 12)
        probe_bytes = budget / max(1.0, copied_over_hashed)
        build_rows = max(100, int(probe_bytes * copied_over_hashed / segments / build_width))
        join = Join(build_rows, int(probe_bytes / probe_width), segments, build_width, probe_width, link)
        if dice.random() < 0.4:
            join = replace(join, probe_filter=dice.choice([1, 3, 10]), can_sample=dice.random() < 0.5)
        yield join


@dataclass(frozen=True)
class Case:
    """A point, run adaptively from one of its two plans."""

    record: Record
    planned: str

    def wall(self, variant: str) -> float:
        return float(self.record["result"][variant]["wall"])

    @property
    def adaptive(self) -> Record:
        timing: Record = self.record["result"][f"from {self.planned}"]
        return timing

    @property
    def best(self) -> float:
        return min(map(self.wall, MOTIONS))

    @property
    def in_dead_zone(self) -> bool:
        cheaper, dearer = sorted(figures.predicted_ms(self.record))
        fewer, more = sorted(self.record["result"][motion]["bytes_moved"] for motion in MOTIONS)
        under_s = dearer - cheaper <= figures.LEAST_SAVING_MS and more - fewer <= figures.LEAST_SAVING_BYTES
        return dearer <= figures.SWITCH_FACTOR * cheaper or under_s

    @property
    def is_false_positive(self) -> bool:
        return loses(self.adaptive["wall"], self.wall(self.planned))

    @property
    def is_miss(self) -> bool:
        return not self.in_dead_zone and loses(self.adaptive["wall"], self.best)

    def row(self) -> list[object]:
        join = join_of(self.record)
        probe = f"{join.probe_rows:,} of {join.probe_width} B"
        if join.probe_filter:
            probe += f", 1 in {join.probe_filter} kept{'' if join.can_sample else ', no sample'}"
        sides = [join.link, join.segments, f"{join.build_rows:,} of {join.build_width} B", probe]
        walls = (f"{seconds:.3f}" for seconds in (*map(self.wall, MOTIONS), self.adaptive["wall"]))
        return [*sides, f"{figures.predicted_ratio(self.record):.2f}", self.planned, self.adaptive["actual"], *walls]


def _measure_point(join: Join, runs: int) -> Record:
    result = joins.measure(join, {**FORCED, **ADAPTIVE}, runs)
    if join.probe_filter:
        result |= joins.measure(replace(join, probe_filter=0), {figures.UNFILTERED: FORCED["broadcast"]}, 1)
    return result


def measure(results: Results, seed: int) -> None:
    for join in filter(joins.can_run, random_joins(seed)):
        record = {"result": results.ensure("trial", join.point(), partial(_measure_point, join, RUNS))}
        if any(case.is_false_positive or case.is_miss for case in (Case(record, planned) for planned in MOTIONS)):
            results.ensure("retrial", join.point(), partial(_measure_point, join, RETRIAL_RUNS))


def final_records(results: Results) -> list[Record]:
    again = results.of("retrial")
    return [next((one for one in again if one["point"] == first["point"]), first) for first in results.of("trial")]


def _scores(cases: list[Case]) -> str:
    def score(name: str, seconds: Callable[[Case], float]) -> list[object]:
        harmed = sum(loses(seconds(case), case.wall(case.planned)) for case in cases)
        regrets = [seconds(case) / case.best for case in cases]
        return [name, harmed, f"{statistics.geometric_mean(regrets):.2f}", f"{max(regrets):.2f}"]

    def rival(broadcasts: Callable[[Join], bool]) -> Callable[[Case], float]:
        return lambda case: case.wall(MOTIONS[0 if broadcasts(join_of(case.record)) else 1])

    rules = {
        "Keep the plan": lambda case: case.wall(case.planned),
        "Cost": lambda case: case.adaptive["wall"],
        **{name: rival(rule) for name, rule in RIVALS.items()},
    }
    header = ["Rule", "False positives", "Time over the better motion's, mean", "Worst"]
    return table(header, (score(name, seconds) for name, seconds in rules.items()))


def tables(results: Results) -> Iterator[str]:
    cases = [Case(record, planned) for record in final_records(results) for planned in MOTIONS]
    if not cases:
        return
    clear = [case for case in cases if not case.in_dead_zone]
    switched = [case.planned for case in cases if case.adaptive["actual"] != case.planned]
    yield f"{len(cases)} cases, {len(clear)} outside the dead zone. {len(results.of('retrial'))} points ran twice."
    yield f"Switches: {', '.join(f'{switched.count(motion)} from {motion}' for motion in MOTIONS)}.\n"
    lists = {
        "False positives": [case for case in cases if case.is_false_positive],
        "Misses": [case for case in cases if case.is_miss],
        "In the dead zone, yet over K times the better motion's time": [
            case for case in cases if case.in_dead_zone and case.adaptive["wall"] > figures.SWITCH_FACTOR * case.best
        ],
    }
    header = ["Link", "N", "Build", "Probe", "Predicted ratio", "Planned", "Used"]
    for title, listed in lists.items():
        yield f"{title}:\n"
        yield table([*header, "Broadcast, s", "Redistribute", "Adaptive"], map(Case.row, listed))
    yield _scores(cases)
    means = {
        "Outside the dead zone, over the better motion": [case.adaptive["wall"] / case.best for case in clear],
        "Where no rule acted, over the plan": [
            case.adaptive["wall"] / case.wall(case.planned) for case in cases if not case.adaptive["rules"]
        ],
    }
    rows = ([name, len(r), f"{statistics.geometric_mean(r):.3f}", f"{max(r):.2f}"] for name, r in means.items() if r)
    yield table(["The adaptive run's time", "Cases", "Mean", "Worst"], rows)
