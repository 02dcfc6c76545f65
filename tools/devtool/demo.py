"""./dev demo: one join whose size the planner misjudges, without and with adaptation."""

import shlex
import textwrap
from argparse import Namespace

from devtool import cmake
from devtool.bench import suites
from devtool.bench.measurement import Measurement, Trial
from devtool.bench.sides import Merganser
from devtool.process import DevError

QUERY = "looks-small"
SCALE = 0.5
SETUP = Merganser({"segments": "8", "estimate_scale": "0.01"})
MIB = 1 << 20


def _show(trial: Trial, title: str, side: Merganser) -> float:
    measurement = Measurement()
    trial.add_to(measurement, side, QUERY)
    if measurement.status != "ok" or measurement.profile is None:
        raise DevError(f"{title}: {measurement.status}: {measurement.detail}")
    print(f"{title}: {measurement.median():.2f} s, {measurement.profile['bytes_moved'] / MIB:.0f} MiB moved")
    for join in measurement.profile["joins"]:
        print(f"  build side: {join['estimated_build_rows']:,} rows expected, {join['build_rows']:,} counted")
        print(f"  motion:     {join['planned']} planned, {join['actual']} used")
        if join["rules"]:
            print(f"  reason:     {join['reason']}")
    print(flush=True)
    return measurement.median()


def main(options: Namespace) -> int:
    if options.build:
        cmake.build_program()
    suite = suites.load("hard-joins", SCALE)
    print(f"\nThis query runs on 8 segments:\n\n{textwrap.indent(suite.queries[QUERY], '  ')}\n", flush=True)
    trial = Trial(suite, warm_ups=1, runs=3, timeout=120)
    fixed = _show(trial, "Adaptation off", SETUP.changed("adaptive_join=off", name="off"))
    adaptive = _show(trial, "Adaptation on", SETUP)
    print(f"Both gave DuckDB's answer. With adaptation it ran {fixed / adaptive:.1f} times as fast.")
    print(f"For a shell on the same tables:\n\n  {shlex.join([*SETUP.command(), '--data', str(suite.data)])}")
    return 0
