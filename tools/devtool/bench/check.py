"""./dev check: runs a suite once in each of several configurations, and checks the answers."""

from argparse import Namespace
from collections import defaultdict

from devtool import cmake
from devtool.bench import suites
from devtool.bench.measurement import Measurement, Trial
from devtool.bench.sides import Merganser, Profile

CONFIGURATIONS = (
    "segments=1",
    "segments=3",
    "mpi=2",
    "segments=3 adaptive_join=off planned_motion=broadcast",
    "segments=3 adaptive_join=off planned_motion=redistribute",
)

# What the threshold planner is willing to broadcast.
LARGE_BUILD_ROWS = 100_000


def describe_plans(profiles: dict[str, Profile]) -> list[str]:
    joins = [join for profile in profiles.values() for join in profile["joins"]]
    broadcasts = [join for join in joins if join["planned"] == "broadcast"]
    large = [join for join in broadcasts if join["build_rows"] > LARGE_BUILD_ROWS]
    lines = [
        f"{len(joins)} joins, {sum(join['safe_case'] for join in joins)} in the safe case, "
        f"{sum(join['actual'] != join['planned'] for join in joins)} with a changed motion",
        f"{len(broadcasts)} planned broadcasts, {len(large)} of them of more than {LARGE_BUILD_ROWS:,} rows, "
        f"{sum(join['safe_case'] for join in large)} of those in the safe case",
    ]
    queries_by_operator = defaultdict(list)
    for query, profile in profiles.items():
        for operator in set(profile["single_segment_operators"]):
            queries_by_operator[operator].append(query)
    lines += [f"on one segment: {name} in {' '.join(queries)}" for name, queries in sorted(queries_by_operator.items())]
    return lines


def _check(trial: Trial, side: Merganser) -> bool:
    print(side.name, flush=True)
    measurements = {query: Measurement() for query in trial.suite.queries}
    for query, measurement in measurements.items():
        trial.add_to(measurement, side, query)
        if measurement.status != "ok":
            print(f"  {query}: {measurement.status}: {measurement.detail}", flush=True)
    right = [one for one in measurements.values() if one.status == "ok"]
    print(f"  {len(right)} of {len(measurements)} right, in {sum(one.median() for one in right):.1f} s")
    for line in describe_plans({query: one.profile for query, one in measurements.items() if one.profile}):
        print(f"  {line}", flush=True)
    return len(right) == len(measurements)


def main(options: Namespace) -> int:
    sides = [Merganser().changed(words, name=words) for words in options.config or CONFIGURATIONS]
    suite = suites.load(options.suite, options.scale).only(options.queries)
    if options.build:
        cmake.build_program()
    trial = Trial(suite, warm_ups=0, runs=1, timeout=options.timeout)
    passed = [_check(trial, side) for side in sides]
    return 0 if all(passed) else 1
