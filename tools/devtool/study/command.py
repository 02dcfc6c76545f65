"""./dev study."""

import os
from argparse import Namespace
from collections.abc import Callable, Iterable
from functools import partial

from devtool import cmake, toolchain
from devtool.paths import ROOT
from devtool.process import run
from devtool.study import calibration, report, sweeps, trial, workload
from devtool.study.joins import can_run, measure
from devtool.study.results import Results


def _sweep(results: Results, part: str, experiments: Iterable[sweeps.Experiment]) -> None:
    for experiment in experiments:
        if can_run(experiment.join):
            run_it = partial(measure, experiment.join, experiment.variants, experiment.runs)
            results.ensure(part, experiment.join.point(), run_it)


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
        "in-vain": sweeps.in_vain(),
        "hot-keys": sweeps.hot_keys(),
    }
    parts: dict[str, Callable[[], None]] = {
        "constants": partial(calibration.measure, results),
        **{part: partial(_sweep, results, part, points) for part, points in experiments.items()},
        "trial": partial(trial.measure, results, options.seed),
        "tpcds": partial(workload.planners, results, options.scale, options.rounds),
        "mistakes": partial(workload.mistakes, results, options.scale, options.rounds),
        "report": lambda: None,
    }
    for part in options.parts or parts:
        parts[part]()
    python = toolchain.virtual_environment("plots") / "bin" / "python"
    env = {**os.environ, "PYTHONPATH": str(ROOT / "tools"), "MPLBACKEND": "svg"}
    run([python, "-m", "devtool.study.plots", options.folder / "results.json", options.folder], env=env)
    print(report.markdown(results))
    return 0
