"""One join of generated rows, timed under several settings in turn."""

import json
import os
import statistics
from collections.abc import Mapping
from contextlib import nullcontext
from dataclasses import asdict, dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from devtool import environment
from devtool.bench import watched
from devtool.bench.answers import parse_csv
from devtool.bench.sides import Profile
from devtool.paths import PROGRAM, ROOT
from devtool.process import DevError, say
from devtool.study.page_cache import evicting

Settings = Mapping[str, object]
Timing = dict[str, Any]
SHARED_MEMORY = "memory"
TIMEOUT_SECONDS = 1800
WARM_PER_MILLE = 4
# The sides stay as written.
FIXED = {"disabled_optimizers": "join_order,build_side_probe_side", "runtime_filters": "off"}
FORCED: dict[str, Settings] = {
    motion: {"adaptive_join": "off", "planned_motion": motion} for motion in ("broadcast", "redistribute")
}
ADAPTIVE: dict[str, Settings] = {
    f"from {motion}": {"adaptive_join": "on", "join_order": "planned", "planned_motion": motion} for motion in FORCED
}


@dataclass(frozen=True)
class Join:
    """Every probe row matches one build row. Each segment has one thread."""

    build_rows: int
    probe_rows: int
    segments: int
    build_width: int = 16
    probe_width: int = 16
    link: str = SHARED_MEMORY  # or a rate for tools/on-hosts
    probe_filter: int = 0  # keeps one scanned row in so many. Then only an upper bound of the side's size is known.
    can_sample: bool = True
    hot_share: float = 0
    warm_keys: int = 0  # further keys, each with WARM_PER_MILLE of the probe rows
    page_cache: bool = True
    settings: Settings = field(default_factory=dict)

    def point(self) -> dict[str, Any]:
        """The fields that are not at their defaults."""
        defaults = asdict(Join(0, 0, 0))
        return {name: value for name, value in asdict(self).items() if value != defaults[name]}

    def _probe_source(self) -> str:
        if not self.probe_filter:
            return f"range({self.probe_rows})"
        # A volatile expression is never run twice.
        kept = f"xor(range, 0) % {self.probe_filter} {'= 0' if self.can_sample else '<= random()'}"
        scanned = self.probe_rows * self.probe_filter
        return f"(SELECT range // {self.probe_filter} AS range FROM range({scanned}) WHERE {kept})"

    def sql(self) -> str:
        def side(alias: str, key: str, source: str, width: int) -> tuple[str, str]:
            numbers = range(1, width // 8)
            columns = "".join(f", hash(range + {n})::UBIGINT AS c{n}" for n in numbers)
            uses = "".join(f", max({alias}.c{n})" for n in numbers)
            return f"(SELECT hash({key}) AS key{columns} FROM {source}) {alias}", uses

        key = f"range % {self.build_rows}"
        if self.warm_keys:
            warm = f"range % 1000 >= {1000 - WARM_PER_MILLE * self.warm_keys}"
            key = f"if({warm}, range % 1000 // {WARM_PER_MILLE}, {key})"
        if self.hot_share:
            key = f"if(range % 1000 < {round(self.hot_share * 1000)}, 0, {key})"
        probe, probe_uses = side("p", key, self._probe_source(), self.probe_width)
        build, build_uses = side("b", "range", f"range({self.build_rows})", self.build_width)
        return f"SELECT count(*){probe_uses}{build_uses} FROM {probe} JOIN {build} USING (key)"

    def command(self) -> list[str | Path]:
        if self.link == SHARED_MEMORY:
            return [PROGRAM, "--segments", str(self.segments), "--threads", "1"]
        return [ROOT / "tools" / "on-hosts", str(self.segments), self.link, PROGRAM, "--threads", "1"]


def can_run(join: Join) -> bool:
    if join.link == SHARED_MEMORY or os.geteuid() == 0:
        return True
    say(f"a point on a {join.link} link is left out, as tools/on-hosts needs root")
    return False


def busiest_cpu_seconds(profile: Profile) -> float:
    """The time with a core for each segment and a free link, as every stage waits for its slowest segment."""
    return float(sum(max(stage["cpu_seconds"], default=0) for stage in profile["stages"]))


def _sampling_seconds(profile: Profile) -> float:
    return float(sum(stage["seconds"] for stage in profile["stages"] if stage["purpose"].startswith("sample")))


def _timing(profiles: list[Profile]) -> Timing:
    def median(values: list[float]) -> float:
        return round(statistics.median(values), 5)

    last = profiles[-1]
    (join,) = last["joins"]
    loads = [sum(rows) for rows in zip(join["input_rows_per_segment"], join["output_rows_per_segment"], strict=True)]
    return {
        "wall": median([profile["seconds"] for profile in profiles]),
        "busiest_cpu": median([busiest_cpu_seconds(profile) for profile in profiles]),
        "joining_cpu": median([max(profile["stages"][-2]["cpu_seconds"]) for profile in profiles]),
        "building": median([profile["joins"][0]["build_seconds"] for profile in profiles]),
        "lost_summaries": sum(profile["joins"][0]["summary_lost"] for profile in profiles),
        "imbalance": round(max(loads) / statistics.mean(loads), 3),
        "held_probe": any(stage["purpose"].startswith("probe side") for stage in last["stages"]),
        "sampling": median([_sampling_seconds(profile) for profile in profiles]),
        **{name: last[name] for name in ("bytes_moved", "spilled_bytes")},
        **{name: join[name] for name in ("actual", "rules", "build_bytes")},
        **{name: round(join[name], 2) for name in ("broadcast_ms", "redistribute_ms")},
    }


def measure(join: Join, variants: Mapping[str, Settings], runs: int) -> dict[str, Timing]:
    """Medians by variant. One process warms up once, then takes the variants forwards and backwards in turn."""

    def statements(settings: Settings) -> str:
        return "".join(f"SET {name} = '{value}';\n" for name, value in settings.items())

    names = list(variants)
    order = [names[-1], *(name for run in range(runs) for name in (names[::-1] if run % 2 else names))]
    script = statements({**FIXED, **join.settings})
    script += "".join(f"{statements(variants[name])}{join.sql()};\n" for name in order)
    with TemporaryDirectory(prefix="merganser-study-") as folder:
        scratch = Path(folder)
        (scratch / "script.sql").write_text(script)
        command = [*join.command(), "--set", f"temp_directory={scratch}", "--csv", "--profile", "p.json"]
        with nullcontext() if join.page_cache else evicting(scratch):
            done = watched.run([*command, "-f", "script.sql"], environment.for_building(), scratch, TIMEOUT_SECONDS)
        profiles = [json.loads(line) for line in (scratch / "p.json").read_text().splitlines()]
    answers = {tuple(row) for row in parse_csv(done.output)[1::2]}
    if len(answers) != 1 or answers.pop()[0] != str(join.probe_rows):
        raise DevError(f"a wrong answer for {join}")
    timed = list(zip(order, [profile for profile in profiles if profile["joins"]], strict=True))[1:]
    return {name: _timing([profile for variant, profile in timed if variant == name]) for name in names}
