"""A benchmark's results as a table. A ratio is another side's time over Merganser's, so above 1 Merganser is faster."""

import statistics
from collections.abc import Sequence

from devtool.bench.measurement import Measurement, Results

OURS = "merganser"
FIRST_COLUMN = 18
COLUMN = 28


def ratios(results: Results, rivals: Sequence[str]) -> dict[str, float]:
    """For each query that Merganser and a rival got right, the ratio to the fastest such rival."""
    found = {}
    for query, sides in results.items():
        times = [sides[rival].median() for rival in rivals if sides[rival].status == "ok"]
        if times and sides[OURS].status == "ok":
            found[query] = min(times) / sides[OURS].median()
    return found


def _line(first: str, cells: Sequence[str]) -> str:
    return first.ljust(FIRST_COLUMN) + "".join(f"  {cell}".rjust(COLUMN) for cell in cells)


def header(sides: Sequence[str]) -> str:
    return _line("query", sides)


def _cell(measurement: Measurement, ours: Measurement) -> str:
    if measurement.status != "ok":
        return measurement.status
    cell = f"{measurement.median():.3f} s {measurement.peak_bytes >> 20:5} MiB"
    if measurement is ours or ours.status != "ok":
        return cell
    return f"{cell} {measurement.median() / ours.median():5.2f}x"


def row(query: str, sides: dict[str, Measurement]) -> str:
    return _line(query, [_cell(measurement, sides[OURS]) for measurement in sides.values()])


def _against(results: Results, title: str, rivals: Sequence[str]) -> list[str]:
    found = ratios(results, rivals)
    if not found:
        return []
    worst = min(found, key=found.__getitem__)
    mean = statistics.geometric_mean(found.values())
    return [f"  {title}: {mean:.2f}x over {len(found)} of {len(results)} queries; least {found[worst]:.2f}x ({worst})"]


def summary(results: Results, others: Sequence[str], peers: Sequence[str]) -> list[str]:
    lines = ["Geometric mean of each side's time over Merganser's:"] if others else []
    for other in others:
        lines += _against(results, other, [other])
    if len(peers) > 1:
        lines += _against(results, "the fastest peer of each query", peers)
    for query, sides in results.items():
        lines += [f"{name}, {query}: {one.status}: {one.detail}" for name, one in sides.items() if one.status != "ok"]
    return lines
