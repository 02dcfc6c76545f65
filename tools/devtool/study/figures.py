"""What the study's tables and plots share."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from devtool.study.joins import FORCED, Join
from devtool.study.results import Record

MOTIONS = tuple(FORCED)
UNFILTERED = "unfiltered"
LARGE_ROWS = 100_000
# The engine's defaults for K and S.
SWITCH_FACTOR, LEAST_SAVING_MS, LEAST_SAVING_BYTES = 2, 5, 16 << 20
# What a loss must exceed to count. The noise part shows whether that suits the machine.
NOISE_RATIO, NOISE_SECONDS = 1.15, 0.005


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [f"| {' | '.join(map(str, row))} |\n" for row in [header, ["---"] * len(header), *rows]]
    return "".join(lines) if lines[2:] else "None.\n"


def join_of(record: Record) -> Join:
    return Join(**record["point"])


def grouped(records: list[Record], *names: str) -> dict[tuple[object, ...], list[Record]]:
    """By these fields of each record's join."""
    groups = defaultdict(list)
    for record in records:
        groups[tuple(getattr(join_of(record), name) for name in names)].append(record)
    return groups


def loses(seconds: float, against: float) -> bool:
    return seconds > against * NOISE_RATIO and seconds > against + NOISE_SECONDS


def measured_ratio(record: Record, clock: str = "wall") -> float:
    return float(record["result"]["broadcast"][clock] / record["result"]["redistribute"][clock])


def predicted_ms(record: Record) -> tuple[float, float]:
    """Each motion's cost at the true sizes: from a broadcast whose probe side was neither filtered nor held."""
    costs = record["result"].get(UNFILTERED, record["result"]["broadcast"])
    return costs["broadcast_ms"], costs["redistribute_ms"]


def predicted_ratio(record: Record) -> float:
    broadcast, redistribute = predicted_ms(record)
    return broadcast / redistribute
