"""./dev demo: two queries that the planner misjudges, without and with adaptation."""

import shlex
import textwrap
from argparse import Namespace
from collections.abc import Callable, Iterator

from devtool import cmake
from devtool.bench import suites
from devtool.bench.measurement import Measurement, Trial
from devtool.bench.sides import Merganser, Profile
from devtool.bench.suites import Suite
from devtool.process import DevError

MIB = 1 << 20


def _motions(profile: Profile) -> Iterator[str]:
    for join in profile["joins"]:
        yield f"build side: {join['estimated_build_rows']:,} rows expected, {join['build_rows']:,} counted"
        yield f"motion:     {join['planned']} planned, {join['actual']} used"
        if join["rules"]:
            yield f"reason:     {join['reason']}"


def _orders(profile: Profile) -> Iterator[str]:
    yield f"largest join: {max(sum(join['output_rows_per_segment']) for join in profile['joins']):,} rows"
    for region in profile["regions"]:
        yield f"order:        {region['planned_order']} planned, {region['actual_order']} used"
        yield f"reason:       {region['reason']}"


def _compare(suite: Suite, query: str, setup: Merganser, describe: Callable[[Profile], Iterator[str]]) -> None:
    sql = textwrap.indent(suite.queries[query], "  ")
    print(f"\nThis query runs on {setup.options['segments']} segments:\n\n{sql}\n", flush=True)
    trial = Trial(suite, warm_ups=1, runs=3, timeout=120)
    seconds = []
    for title, side in (("Adaptation off", setup.changed("adaptive_join=off", name="off")), ("Adaptation on", setup)):
        measurement = Measurement()
        trial.add_to(measurement, side, query)
        if measurement.status != "ok" or measurement.profile is None:
            raise DevError(f"{title}: {measurement.status}: {measurement.detail}")
        seconds.append(measurement.median())
        print(f"{title}: {seconds[-1]:.2f} s, {measurement.profile['bytes_moved'] / MIB:.0f} MiB moved")
        print(textwrap.indent("\n".join(describe(measurement.profile)), "  "), end="\n\n", flush=True)
    print(f"Both gave DuckDB's answer. With adaptation it ran {seconds[0] / seconds[1]:.1f} times as fast.")
    print(f"For a shell on the same tables:\n\n  {shlex.join([*setup.command(), '--data', str(suite.data)])}")


def main(options: Namespace) -> int:
    if options.build:
        cmake.build_program()
    wrong_motion = Merganser({"segments": "8", "estimate_scale": "0.01", "early_aggregation": "off"})
    _compare(suites.load("hard-joins", 0.5), "looks-small", wrong_motion, _motions)
    _compare(suites.load("hard-plans", 0.25), "same-city", Merganser({"segments": "4"}), _orders)
    return 0
