"""The tables of the TPC-DS runs."""

import statistics
from collections import defaultdict
from collections.abc import Iterator

from devtool.study.figures import loses, table
from devtool.study.plan_shapes import SHAPES
from devtool.study.results import Record, Results
from devtool.study.workload import PART

# A query is shown in detail if adaptation changed its motions and made it this many times as fast.
DETAIL_SPEED_UP = 2
Runs = dict[str, Record]  # by query


def _joins_in_queries(counts: list[int]) -> str:
    return f"{sum(counts)} in {sum(map(bool, counts))}"


def _speed_up(results: list[Record]) -> str:
    return f"{statistics.geometric_mean(one['off'] / one['on'] for one in results):.2f}" if results else "-"


def _counts(runs: Runs) -> list[object]:
    results = runs.values()
    by_shape = (_joins_in_queries([one["safe"].count(shape) for one in results]) for shape in SHAPES)
    return [*(_joins_in_queries([len(one[name]) for one in results]) for name in ("large", "safe")), *by_shape]


def _times(runs: Runs) -> list[object]:
    changed = [one for one in runs.values() if one["changed"]]
    unchanged = [one for one in runs.values() if not one["changed"]]
    totals = (f"{sum(one[mode] for one in runs.values()):.0f}" for mode in ("off", "on"))
    return [len(runs), *totals, _speed_up([*runs.values()]), len(changed), _speed_up(changed), _speed_up(unchanged)]


def _was_ended(result: Record) -> bool:
    return result["mb"][0] is None


def _gains(result: Record) -> bool:
    return _was_ended(result) or result["off"] > DETAIL_SPEED_UP * result["on"]


def _detail(query: str, result: Record) -> list[object]:
    acts = [
        f"{rows:,} rows: {', '.join(rules)}{f' to {actual}' if actual != planned else ''}"
        for planned, actual, rows, *rules in result["acts"]
    ]
    ended = _was_ended(result)
    moved = " and ".join("?" if megabytes is None else f"{megabytes:,}" for megabytes in result["mb"])
    return [query, f"{'over ' if ended else ''}{result['off']:.2f}", f"{result['on']:.2f}", moved, "; ".join(acts)]


def tables(results: Results) -> Iterator[str]:
    groups: dict[tuple[str, str], Runs] = defaultdict(dict)
    plans: dict[tuple[str, str], list[str]] = defaultdict(list)
    for record in results.of(PART):
        point = record["point"]
        key = (f"{point['scale']:g}", f"`{point['setting']}`")
        groups[key][point["query"]] = record["result"]
        plans[key].append(point["plan"])
    setting = ["Scale", "Setting"]
    yield table(
        [*setting, "Joins", "Large broadcasts", "Safe case", *(f"After a {shape}" for shape in SHAPES)],
        ([*key, sum(map(len, plans[key])), *_counts(runs)] for key, runs in groups.items()),
    )
    yield table(
        [*setting, "Queries", "Off, s", "On, s", "Speed-up", "Changed", "Speed-up there", "Elsewhere"],
        ([*key, *_times(runs)] for key, runs in groups.items()),
    )
    every = [(key, query, result) for key, runs in groups.items() for query, result in runs.items()]
    lists = {
        "Regressions": [run for run in every if run[2]["changed"] and loses(run[2]["on"], run[2]["off"])],
        "Gains": [run for run in every if run[2]["changed"] and _gains(run[2])],
    }
    for title, listed in lists.items():
        yield f"{title}:\n"
        header = [*setting, "Query", "Off, s", "On, s", "MB moved, off and on", "Build sides on which a rule acted"]
        yield table(header, ([*key, *_detail(query, result)] for key, query, result in listed))
