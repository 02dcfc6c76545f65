"""./dev bench: times a suite on Merganser and its peers."""

import json
import os
import platform
import re
from argparse import Namespace
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from devtool import cmake
from devtool.bench import chart, report, suites
from devtool.bench.measurement import Measurement, Results, Trial
from devtool.bench.sides import FLOOR, Merganser, Peer, Side, parse_options
from devtool.paths import BUILD
from devtool.process import cores, say

FORMAT_VERSION = 1
TITLES = {"duckdb-newest": "DuckDB", "duckdb": "DuckDB", "datafusion": "DataFusion", "chdb": "ClickHouse, chdb"}


def _merganser_sides(options: Namespace) -> list[Merganser]:
    counts = {name: str(value) for name in ("segments", "mpi", "threads") if (value := getattr(options, name))}
    # These suites are there to measure joins, and most of their queries could be answered without making their rows.
    defaults = {"early_aggregation": "off"} if options.suite in ("hard-joins", "kernel-shapes") else {}
    ours = Merganser(defaults | counts | parse_options(options.set))
    return [ours, *(ours.changed(words, name=words) for words in options.variant)]


def _measure(trial: Trial, sides: Sequence[Side], rounds: int) -> Results:
    results: Results = {}
    order = list(sides)
    print(report.header([side.name for side in sides]), flush=True)
    for query in trial.suite.queries:
        measurements = results[query] = {side.name: Measurement() for side in sides}
        for _ in range(rounds):
            for side in order:
                if measurements[side.name].status == "ok":
                    trial.add_to(measurements[side.name], side, query)
            # No side always follows the same other, so a drift in the machine's speed favours none.
            order.reverse()
        print(report.row(query, measurements), flush=True)
    return results


def _machine() -> dict[str, Any]:
    model = re.search(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    return {"processor": model[1] if model else platform.machine(), "cores": cores(), "memory_bytes": memory}


def _label(side: Side) -> str:
    if not isinstance(side, Peer):
        return "Merganser" if side.name == report.OURS else side.name
    return "Scan alone" if side.name == FLOOR else f"{TITLES.get(side.name, side.name.title())} {side.version}"


def _save(results: Results, suite: str, sides: Sequence[Side], options: Namespace) -> None:
    labels = {side.name: _label(side) for side in sides}
    document = {
        "version": FORMAT_VERSION,
        "suite": suite,
        "machine": _machine(),
        "sides": labels,
        "options": {side.name: side.options for side in sides if isinstance(side, Merganser)},
        "queries": {query: {name: asdict(one) for name, one in row.items()} for query, row in results.items()},
    }
    outputs = {
        options.json or BUILD / "bench" / f"{suite}.json": json.dumps(document, indent=1),
        options.chart or BUILD / "bench" / f"{suite}.svg": chart.draw(results, f"{suite} on {cores()} cores", labels),
    }
    for path, text in outputs.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        say(f"wrote {path}")


def main(options: Namespace) -> int:
    ours = _merganser_sides(options)
    suite = suites.load(options.suite, options.scale).only(options.queries)
    if options.build:
        cmake.build_program()
    sides: list[Side] = [*ours, *map(Peer, options.peers)]
    results = _measure(Trial(suite, warm_ups=1, runs=options.runs, timeout=options.timeout), sides, options.rounds)
    rivals = [peer for peer in options.peers if peer != FLOOR]
    print("", *report.summary(results, [side.name for side in sides[1:]], rivals), sep="\n", flush=True)
    _save(results, suite.name, sides, options)
    return 0 if all(row[side.name].status == "ok" for row in results.values() for side in ours) else 1
