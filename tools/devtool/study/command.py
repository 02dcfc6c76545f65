"""./dev study."""

import os
from argparse import Namespace
from collections.abc import Callable, Iterable
from dataclasses import asdict
from functools import partial

from devtool import cmake, toolchain
from devtool.paths import ROOT
from devtool.process import run, say
from devtool.study import calibration, findings, sweeps, workload
from devtool.study.joins import SHARED_MEMORY, measure
from devtool.study.results import Results


def _sweep(results: Results, part: str, experiments: Iterable[sweeps.Experiment]) -> None:
    for experiment in experiments:
        if experiment.join.link != SHARED_MEMORY and os.geteuid() != 0:
            say(f"{part}: a point on a {experiment.join.link} link is left out, as tools/on-hosts needs root")
            continue
        results.ensure(
            part, asdict(experiment.join), partial(measure, experiment.join, experiment.variants, experiment.runs)
        )


def main(options: Namespace) -> int:
    if options.build:
        cmake.build_program()
    results = Results(options.folder / "results.json")
    experiments = {
        "crossover": sweeps.crossover(),
        "costs": sweeps.costs(),
        "knee": sweeps.knee(),
        "noise": sweeps.noise(),
        "switching": sweeps.switching(),
        "holding": sweeps.holding(),
        "hot-keys": sweeps.hot_keys(),
        "trial": sweeps.trial(options.seed),
    }
    parts: dict[str, Callable[[], None]] = {
        "constants": partial(calibration.measure, results),
        **{part: partial(_sweep, results, part, points) for part, points in experiments.items()},
        "tpcds": partial(workload.planners, results, options.scale, options.rounds),
        "mistakes": partial(workload.mistakes, results, options.scale, options.rounds),
        "report": lambda: None,
    }
    for part in options.parts or parts:
        parts[part]()
    python = toolchain.virtual_environment("plots") / "bin" / "python"
    env = {**os.environ, "PYTHONPATH": str(ROOT / "tools"), "MPLBACKEND": "svg"}
    run([python, "-m", "devtool.study.plots", options.folder / "results.json", options.folder], env=env)
    print(findings.report(results))
    return 0
