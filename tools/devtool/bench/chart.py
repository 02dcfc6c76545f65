"""A benchmark's results as an SVG chart: a row for each query, a mark for each side, on a logarithmic time axis."""

import math
from collections.abc import Iterator
from html import escape

from devtool.bench.measurement import Results
from devtool.bench.report import OURS

WIDTH, LEFT, RIGHT, TOP, ROW, BOTTOM = 860, 130, 650, 56, 24, 48
# Okabe and Ito's colours, which colour-blind readers can tell apart. Merganser's is the first.
COLOURS = ("#d55e00", "#0072b2", "#56b4e9", "#009e73", "#cc79a7", "#e69f00", "#000000", "#999999")


def _text(x: float, y: float, text: str, style: str = "") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" {style}>{escape(text)}</text>'


def _mark(x: float, y: float, side: str, index: int) -> str:
    colour = COLOURS[index % len(COLOURS)]
    if side == OURS:
        return f'<path d="M{x:.1f} {y - 8}l8 8l-8 8l-8-8z" fill="{colour}"/>'
    return f'<circle cx="{x:.1f}" cy="{y}" r="5" fill="{colour}" fill-opacity="0.85"/>'


def _ticks(shortest: float, longest: float) -> list[float]:
    """Steps of 1, 2 and 5 that enclose the times."""
    powers = range(math.floor(math.log10(shortest)) - 1, math.ceil(math.log10(longest)) + 2)
    steps = [digit * 10.0**power for power in powers for digit in (1, 2, 5)]
    first, last = max(step for step in steps if step < shortest), min(step for step in steps if step > longest)
    return [step for step in steps if first <= step <= last]


def _elements(results: Results, title: str, labels: dict[str, str], bottom: int) -> Iterator[str]:
    times = [one.median() for sides in results.values() for one in sides.values() if one.status == "ok"]
    ticks = _ticks(min(times, default=1), max(times, default=1))

    def x_of(seconds: float) -> float:
        return LEFT + (RIGHT - LEFT) * math.log(seconds / ticks[0]) / math.log(ticks[-1] / ticks[0])

    yield _text(12, 26, title, 'font-size="15" font-weight="bold"')
    for tick in ticks:
        yield f'<path d="M{x_of(tick):.1f} {TOP - ROW // 2}V{bottom}" stroke="#ddd"/>'
        yield _text(x_of(tick), bottom + 16, f"{tick:g}", 'text-anchor="middle"')
    note = "Seconds; further left is faster. No mark: the engine gave no answer, or a different one."
    yield _text((LEFT + RIGHT) / 2, bottom + 36, note, 'text-anchor="middle" fill="#555"')
    for number, (query, sides) in enumerate(results.items()):
        y = TOP + number * ROW
        yield f'<path d="M{LEFT} {y}H{RIGHT}" stroke="#eee"/>'
        yield _text(LEFT - 10, y + 4, query, 'text-anchor="end"')
        for index, side in reversed(list(enumerate(labels))):
            if sides[side].status == "ok":
                yield _mark(x_of(sides[side].median()), y, side, index)
    for index, (side, label) in enumerate(labels.items()):
        yield _mark(RIGHT + 30, TOP + index * ROW, side, index)
        yield _text(RIGHT + 44, TOP + index * ROW + 4, label)


def draw(results: Results, title: str, labels: dict[str, str]) -> str:
    """`labels` gives each side's text in the legend."""
    bottom = TOP + ROW * max(len(results), len(labels)) - ROW // 2
    size = f'width="{WIDTH}" height="{bottom + BOTTOM}" viewBox="0 0 {WIDTH} {bottom + BOTTOM}"'
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="12" role="img">',
            f"<title>{escape(title)}</title>",
            '<rect width="100%" height="100%" fill="#fff"/>',
            *_elements(results, title, labels, bottom),
            "</svg>\n",
        ]
    )
