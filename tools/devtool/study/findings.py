"""The study's tables, as Markdown, from its results."""

import math
import statistics
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import pairwise

from devtool.study.joins import FORCED
from devtool.study.results import Record, Results
from devtool.study.sweeps import linear_tie

MOTIONS = tuple(FORCED)
SWITCH_FACTOR = 2
LARGE_ROWS = 100_000
# What a loss must exceed to count. The noise part shows whether that is enough on this machine.
NOISE_RATIO, NOISE_SECONDS = 1.15, 0.005


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    return "\n".join(f"| {' | '.join(map(str, row))} |" for row in [header, ["---"] * len(header), *rows]) + "\n"


def grouped(records: list[Record], *names: str) -> dict[tuple[object, ...], list[Record]]:
    groups = defaultdict(list)
    for record in records:
        groups[tuple(record["point"].get(name) for name in names)].append(record)
    return groups


def measured_ratio(record: Record, clock: str = "wall") -> float:
    return float(record["result"]["broadcast"][clock] / record["result"]["redistribute"][clock])


def predicted_ratio(record: Record) -> float:
    """From the broadcast's run, in which the probe side has not been held."""
    costs = record["result"]["broadcast"]
    return float(costs["broadcast_ms"] / costs["redistribute_ms"])


def _tie(series: list[Record], ratio: Callable[[Record], float]) -> str:
    """Where the ratio crosses 1, as a multiple of the linear model's tie, interpolated on logarithmic axes."""
    tie = linear_tie(series[0]["point"]["probe_rows"], series[0]["point"]["segments"])
    points = [(math.log(one["point"]["build_rows"] / tie), math.log(ratio(one))) for one in series]
    for (x0, y0), (x1, y1) in pairwise(points):
        if y0 <= 0 < y1:
            return f"{math.exp(x0 - y0 * (x1 - x0) / (y1 - y0)):.2f}"
    return f"under {math.exp(points[0][0]):.2f}" if points[0][1] > 0 else f"over {math.exp(points[-1][0]):.2f}"


def crossover(results: Results) -> Iterator[str]:
    ratios: list[Callable[[Record], float]] = [measured_ratio, lambda one: measured_ratio(one, "busiest_cpu")]
    groups = grouped(results.of("crossover"), "link", "segments", "build_width", "probe_rows")
    yield table(
        ["Link", "Segments", "Build row, bytes", "Probe rows", "Tie in wall time", "In busiest CPU", "Cost model"],
        ([*key, *(_tie(series, ratio) for ratio in (*ratios, predicted_ratio))] for key, series in groups.items()),
    )


def noise(results: Results) -> Iterator[str]:
    def row(record: Record) -> list[object]:
        walls = [timing["wall"] for timing in record["result"].values()]
        lost = sum(timing["lost_summaries"] for timing in record["result"].values())
        return [record["point"]["link"], f"{statistics.median(walls):.3f}", f"{max(walls) / min(walls):.2f}", lost]

    yield table(["Link", "Seconds", "Slowest over fastest median", "Late summaries"], map(row, results.of("noise")))


def switching(results: Results) -> Iterator[str]:
    rows = []
    for record in results.of("switching"):
        for planned in MOTIONS:
            adaptive = record["result"][f"from {planned}"]
            if adaptive["actual"] != planned:
                extra = 1000 * (adaptive["wall"] - record["result"][adaptive["actual"]]["wall"])
                rows.append([record["point"]["link"], planned, adaptive["actual"], f"{extra:.2f}"])
    yield table(["Link", "Planned", "Used", "ms over planning it so"], rows)


def holding(results: Results) -> Iterator[str]:
    def row(record: Record) -> list[object]:
        point, result = record["point"], record["result"]
        extra = result["redistribute"]["busiest_cpu"] - result["broadcast"]["busiest_cpu"]
        return [point["probe_width"], f"{1e9 * extra * point['segments'] / point['probe_rows']:.1f}"]

    yield table(["Row, bytes", "ns a row to hold and move it"], map(row, results.of("holding")))


def hot_keys(results: Results) -> Iterator[str]:
    def row(record: Record) -> list[object]:
        hashed, split = record["result"]["hashed"], record["result"]["split"]
        ratios = (f"{split[clock] / hashed[clock]:.2f}" for clock in ("busiest_cpu", "wall"))
        return [record["point"]["link"], f"{hashed['imbalance']:.2f}", f"{split['imbalance']:.2f}", *ratios]

    header = ["Link", "Imbalance, hashed", "With the rule", "Busiest CPU, rule over hashed", "Wall time"]
    yield table(header, map(row, results.of("hot-keys")))


def _loses(seconds: float, against: float) -> bool:
    return seconds > against * NOISE_RATIO and seconds > against + NOISE_SECONDS


def _described(record: Record, planned: str) -> list[object]:
    point, result = record["point"], record["result"]
    build = f"{point['build_rows']:,} of {point['build_width']} B"
    probe = f"{point['probe_rows']:,} of {point['probe_width']} B{', filtered' if point['probe_is_filtered'] else ''}"
    walls = (f"{result[name]['wall']:.3f}" for name in (*MOTIONS, f"from {planned}"))
    return [point["link"], point["segments"], build, probe, planned, result[f"from {planned}"]["actual"], *walls]


# Each other rule's choice from exact sizes: whether it broadcasts.
RIVALS: dict[str, Callable[[Record], bool]] = {
    "64 MiB": lambda one: one["result"]["broadcast"]["build_bytes"] <= 64 << 20,
    "100,000 rows": lambda one: one["point"]["build_rows"] <= LARGE_ROWS,
    "Linear": lambda one: one["point"]["build_rows"] < linear_tie(one["point"]["probe_rows"], one["point"]["segments"]),
}


def trial(results: Results) -> Iterator[str]:
    """Each point counts twice, once from each plan."""
    cases = [(record, planned) for record in results.of("trial") for planned in MOTIONS]
    if not cases:
        return

    def wall(record: Record, name: str) -> float:
        return float(record["result"][name]["wall"])

    def best(record: Record) -> float:
        return min(wall(record, motion) for motion in MOTIONS)

    def is_clear(record: Record) -> bool:
        return abs(math.log(predicted_ratio(record))) > math.log(SWITCH_FACTOR)

    def score(name: str, seconds: Callable[[Record, str], float]) -> list[object]:
        harmed = sum(_loses(seconds(one, planned), wall(one, planned)) for one, planned in cases)
        regrets = [seconds(one, planned) / best(one) for one, planned in cases]
        return [name, harmed, f"{statistics.geometric_mean(regrets):.2f}", f"{max(regrets):.2f}"]

    def rival(broadcasts: Callable[[Record], bool]) -> Callable[[Record, str], float]:
        return lambda one, _: wall(one, MOTIONS[0 if broadcasts(one) else 1])

    def adaptive(record: Record, planned: str) -> float:
        return wall(record, f"from {planned}")

    header = ["Link", "Segments", "Build", "Probe", "Planned", "Used", "Broadcast, s", "Redistribute", "Adaptive"]
    yield "False positives:\n"
    yield table(header, (_described(*case) for case in cases if _loses(adaptive(*case), wall(*case))))
    yield f"Misses, among {sum(is_clear(one) for one, _ in cases)} of {len(cases)} cases outside the dead zone:\n"
    yield table(header, (_described(*c) for c in cases if is_clear(c[0]) and _loses(adaptive(*c), best(c[0]))))
    scores = [score("The plan", wall), score("Cost", adaptive), *(score(n, rival(rule)) for n, rule in RIVALS.items())]
    yield table(["Rule", "False positives", "Time over the better motion's, mean", "Worst"], scores)
    kept = [adaptive(*case) / wall(*case) for case in cases if not case[0]["result"][f"from {case[1]}"]["rules"]]
    yield f"Where no rule acted, in {len(kept)} cases, adaptation took {statistics.geometric_mean(kept):.3f} as long.\n"


def _workload_row(records: list[Record]) -> list[object]:
    def count(test: Callable[..., bool]) -> str:
        found = [sum(test(*join) for join in record["result"]["joins"]) for record in records]
        return f"{sum(found)} in {sum(map(bool, found))}"

    def speed_up(some: list[Record]) -> str:
        ratios = [record["result"]["off"] / record["result"]["on"] for record in some]
        return f"{statistics.geometric_mean(ratios):.2f}" if ratios else "-"

    changed = [record for record in records if any(join[-1] for join in record["result"]["joins"])]
    slower = [record["point"]["query"] for record in changed if _loses(record["result"]["on"], record["result"]["off"])]
    return [
        count(lambda planned, actual, rows, safe, rules: safe),
        count(lambda planned, actual, rows, safe, rules: planned == "broadcast" and rows > LARGE_ROWS),
        count(lambda planned, actual, rows, safe, rules: bool(rules)),
        speed_up(changed),
        speed_up([record for record in records if record not in changed]),
        " ".join(slower) or "none",
    ]


def workload(results: Results) -> Iterator[str]:
    header = [
        "Safe case: joins in queries",
        "Large broadcasts",
        "A rule acted",
        "Speed-up there",
        "Elsewhere",
        "Slower",
    ]
    for part, setting in (("tpcds", "planned_motion"), ("mistakes", "estimate_scale")):
        groups = grouped(results.of(part), "scale", setting)
        yield table(["Scale", f"`{setting}`", *header], ([*key, *_workload_row(rows)] for key, rows in groups.items()))


def report(results: Results) -> str:
    sections = (crossover, noise, switching, holding, hot_keys, trial, workload)
    return "\n".join(text for section in sections for text in (f"## {section.__name__}\n", *section(results)))
