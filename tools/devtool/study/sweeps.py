"""Which joins are timed, and under which settings."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from devtool.study.joins import ADAPTIVE, FORCED, SHARED_MEMORY, Join, Settings

# Probe rows for each link, so that a redistribution takes some tenths of a second.
PROBE_ROWS = {SHARED_MEMORY: 8_000_000, "1gbit": 3_000_000, "100mbit": 400_000}
# Build sizes, as multiples of the one at which the linear model expects a tie.
AROUND_THE_TIE = (1 / 32, 1 / 16, 0.125, 0.25, 0.5, 1, 2)
KNEE_LIMIT = "256MiB"


@dataclass(frozen=True)
class Experiment:
    join: Join
    variants: Mapping[str, Settings]
    runs: int = 3


def linear_tie(probe_rows: int, segments: int) -> float:
    return 2 * probe_rows / (segments - 1)


def crossover() -> Iterator[Experiment]:
    memory = SHARED_MEMORY
    series = [
        *((memory, segments, 16, 1.0) for segments in (2, 4, 8, 16, 48)),
        (memory, 8, 64, 1.0),
        (memory, 8, 16, 0.25),
        *((link, segments, 16, 1.0) for link in ("1gbit", "100mbit") for segments in (2, 4, 8)),
        ("1gbit", 4, 64, 1.0),
    ]
    for link, segments, width, share in series:
        probe_rows = int(PROBE_ROWS[link] * share)
        for multiple in AROUND_THE_TIE:
            build_rows = int(linear_tie(probe_rows, segments) * multiple * 16 / width)
            if build_rows <= 2 * probe_rows:
                yield Experiment(Join(build_rows, probe_rows, segments, build_width=width, link=link), FORCED)


def costs() -> Iterator[Experiment]:
    """Two segments have a core each, and a tiny probe side leaves only the build side's costs."""
    spilled = {f"{name}, spilled": {**settings, "debug_force_spill": "on"} for name, settings in FORCED.items()}
    in_memory = {name: {**settings, "debug_force_spill": "off"} for name, settings in FORCED.items()}
    for build_rows in (500_000, 1_000_000, 2_000_000, 4_000_000, 8_000_000):
        yield Experiment(Join(build_rows, 1000, 2), {**in_memory, **spilled})


def knee() -> Iterator[Experiment]:
    for page_cache in (True, False):
        for build_rows in (800_000, 1_200_000, 1_500_000, 1_800_000, 2_400_000, 3_200_000):
            limit = {"memory_limit": KNEE_LIMIT}
            yield Experiment(Join(build_rows, 8_000_000, 4, page_cache=page_cache, settings=limit), FORCED)


def noise() -> Iterator[Experiment]:
    """The same plan under several names. Summaries are not awaited at all, to see whether any is late."""
    for link, segments, probe_rows in ((SHARED_MEMORY, 8, 500_000), (SHARED_MEMORY, 8, 8_000_000), ("1gbit", 4, 10**6)):
        join = Join(probe_rows // 8, probe_rows, segments, link=link, settings={"feedback_timeout_ms": 0})
        yield Experiment(join, dict.fromkeys("abcdef", FORCED["redistribute"]), runs=5)


def switching() -> Iterator[Experiment]:
    """Switches of joins so small that little else is timed."""
    eager = {name: {**settings, "switch_min_saving_ms": 0} for name, settings in ADAPTIVE.items()}
    for link, segments in ((SHARED_MEMORY, 8), ("1gbit", 4)):
        for build_rows, probe_rows in ((20_000, 20_000), (200, 100_000)):
            yield Experiment(Join(build_rows, probe_rows, segments, link=link), {**FORCED, **eager}, runs=21)


def holding() -> Iterator[Experiment]:
    """With a tiny build side, the motions differ only in holding and moving the probe side."""
    for segments in (2, 4, 8):
        for width in (16, 64):
            yield Experiment(Join(10_000, 8_000_000, segments, probe_width=width), FORCED, runs=5)


def in_vain() -> Iterator[Experiment]:
    """A filter keeps every row and is expected to keep a fifth, so a sound broadcast looks wrong until counted."""
    variants = {"broadcast": FORCED["broadcast"], "from broadcast": ADAPTIVE["from broadcast"]}
    for can_sample in (True, False):
        for width in (16, 64):
            join = Join(600_000, 8_000_000, 8, probe_width=width, probe_filter=1, can_sample=can_sample)
            yield Experiment(join, variants, runs=9)


def hot_keys() -> Iterator[Experiment]:
    split = {
        "adaptive_join": "on",
        "join_order": "planned",
        "adaptive_policy": "threshold",
        "max_broadcast_bytes": "1B",
    }
    split |= {"switch_min_saving_ms": "0"}
    variants = {"hashed": FORCED["redistribute"], "split": {**FORCED["redistribute"], **split}}
    for link, warm_keys in ((SHARED_MEMORY, 0), (SHARED_MEMORY, 24), ("1gbit", 0)):
        for share in (0.03, 0.05, 0.08, 0.15, 0.3):
            join = Join(500_000, PROBE_ROWS[link], 8, link=link, hot_share=share, warm_keys=warm_keys)
            yield Experiment(join, variants, runs=5)
