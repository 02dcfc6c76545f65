"""The study's plots. They are drawn by a Python that has matplotlib: plots.py RESULTS FOLDER."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
from matplotlib.ticker import NullFormatter, ScalarFormatter

from devtool.study import trial
from devtool.study.figures import MOTIONS, SWITCH_FACTOR, grouped, join_of, measured_ratio, predicted_ratio
from devtool.study.results import Record, Results
from devtool.study.sweeps import linear_tie

LINKS = {"memory": "Shared memory", "1gbit": "1 Gbit/s", "100mbit": "100 Mbit/s"}
MILLION = 1e6


def _panels(count: int) -> Any:
    return plt.subplots(1, count, figsize=(3.4 * count, 3.4), layout="constrained")[1]


def _log_axes(axes: Any) -> None:
    axes.set_xscale("log", base=2)
    axes.set_yscale("log", base=2)
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(lambda value, _: f"{value:g}" if value >= 1 else f"1/{1 / value:g}")
        axis.set_minor_formatter(NullFormatter())


def crossover(results: Results) -> None:
    *panels, model = _panels(len(LINKS) + 1)
    for axes, (link, title) in zip(panels, LINKS.items(), strict=True):
        records = [record for record in results.of("crossover") if join_of(record).link == link]
        for (segments, width, _), series in grouped(records, "segments", "build_width", "probe_rows").items():
            probe_rows = series[0]["point"]["probe_rows"]
            tie = linear_tie(probe_rows, series[0]["point"]["segments"])
            sizes = [record["point"]["build_rows"] / tie for record in series]
            label = f"N={segments}, {width} B, {probe_rows / MILLION:g}M"
            (line,) = axes.plot(sizes, [measured_ratio(record) for record in series], ".-", label=label)
            for size, record in zip(sizes, series, strict=True):
                if 1 / SWITCH_FACTOR <= predicted_ratio(record) <= SWITCH_FACTOR:
                    axes.plot(size, measured_ratio(record), "o", color=line.get_color(), markerfacecolor="white")
        axes.axhspan(1 / SWITCH_FACTOR, SWITCH_FACTOR, color="0.9")
        axes.axhline(1, color="black", linewidth=0.6)
        axes.set(title=title, xlabel="Build rows over the linear model's tie")
        axes.legend(fontsize=6.5)
        _log_axes(axes)
        points = [record for record in trial.final_records(results) if join_of(record).link == link]
        model.plot([*map(predicted_ratio, points)], [*map(measured_ratio, points)], ".", label=title)
    panels[0].set_ylabel("Wall time, broadcast over redistribute")
    model.axvspan(1 / SWITCH_FACTOR, SWITCH_FACTOR, color="0.9", label="Dead zone")
    model.axhline(1, color="black", linewidth=0.6)
    model.set(title="Points not used for fitting", xlabel="Predicted ratio")
    model.legend(fontsize=6.5)
    _log_axes(model)


def costs(results: Results) -> None:
    measures: dict[str, Callable[[Record, str], float]] = {
        "On the wire, MB": lambda result, motion: result[motion]["bytes_moved"] / MILLION,
        "Receiving, CPU ms": lambda result, motion: 1e3 * (result[motion]["joining_cpu"] - result[motion]["building"]),
        "Building, ms": lambda result, motion: 1e3 * result[motion]["building"],
        "Spilling, ms": lambda result, motion: 1e3 * (result[f"{motion}, spilled"]["wall"] - result[motion]["wall"]),
    }
    records = results.of("costs")
    sizes = [record["point"]["build_rows"] / MILLION for record in records]
    for axes, (title, measure) in zip(_panels(len(measures)), measures.items(), strict=True):
        for motion in MOTIONS:
            axes.plot(sizes, [measure(record["result"], motion) for record in records], ".-", label=motion)
        axes.set(title=title, xlabel="Build rows, millions")
        axes.legend()


def knee(results: Results) -> None:
    for axes, page_cache in zip(_panels(2), (True, False), strict=True):
        records = [record for record in results.of("knee") if join_of(record).page_cache == page_cache]
        for motion in MOTIONS:
            points = [(one["point"]["build_rows"] / MILLION, one["result"][motion]) for one in records]
            axes.plot([x for x, _ in points], [timing["wall"] for _, timing in points], ".-", label=motion)
            spilled = [(x, timing["wall"]) for x, timing in points if timing["spilled_bytes"]]
            axes.plot([x for x, _ in spilled], [y for _, y in spilled], "kx", label="spilled" if spilled else None)
        axes.set(title=f"{'With' if page_cache else 'Without'} the page cache", xlabel="Build rows, millions")
        axes.set(ylabel="Wall time, s", ylim=(0, None))
        axes.yaxis.set_major_formatter(ScalarFormatter())
        axes.legend()


def main(results_file: str, folder: str) -> None:
    plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "merganser", "font.size": 9})
    results = Results(Path(results_file))
    for plot in (crossover, costs, knee):
        if results.of(plot.__name__):
            plot(results)
            plt.savefig(Path(folder, f"{plot.__name__}.svg"), metadata={"Date": None, "Creator": None})


if __name__ == "__main__":
    main(*sys.argv[1:])
