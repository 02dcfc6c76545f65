"""Runs TPC-DS with adaptation off and on, under several planners and injected mistakes."""

import json
import statistics
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from devtool.bench.answers import Comparison, Row
from devtool.bench.reference import Reference, column_kinds
from devtool.bench.sides import Merganser, Profile
from devtool.bench.suites import Suite
from devtool.bench.watched import EndedError, QueryError
from devtool.paths import PROGRAM
from devtool.process import DevError, run, say
from devtool.study import tpcds_data
from devtool.study.figures import LARGE_ROWS
from devtool.study.joins import TIMEOUT_SECONDS
from devtool.study.plan_shapes import safe_case_shapes
from devtool.study.results import Record, Results

PART = "tpcds"
SEGMENTS = "8"
UNMISTAKEN = "planned_motion=linear"
MISTAKES = (0.001, 0.01, 0.1, 10, 100, 1000)
# A mistaken plan with adaptation off is ended after this multiple of the sound plan's time, and these seconds.
PATIENCE, GRACE_SECONDS = 4, 10
# A query that adaptation changed and slowed by this much is run twice more.
SUSPECT_RATIO, FURTHER_ROUNDS = 1.1, 2
# A query's first run may read the disk. It is made again, unless it is so long that this hardly shows.
LONG_SECONDS = 20


def _static_plans(suite: Suite, setting: str) -> dict[str, str]:
    """For each query, the first letter of each join's planned motion."""
    with TemporaryDirectory(prefix="merganser-study-") as folder:
        script, profile = Path(folder, "plans.sql"), Path(folder, "plans.json")
        script.write_text("".join(f"EXPLAIN {sql}\n;\n" for sql in suite.queries.values()))
        options = ["--segments", SEGMENTS, "--set", setting]
        run([PROGRAM, *options, "--data", suite.data, "--profile", profile, "-f", script], quiet=True)
        profiles = map(json.loads, profile.read_text().splitlines())
    plans = ("".join(join["planned"][0] for join in one["joins"]) for one in profiles)
    return dict(zip(suite.queries, plans, strict=True))


class _Answers:
    """All runs of a query must give the same rows. Where they differ, DuckDB says whether only ties do."""

    def __init__(self, suite: Suite, query: str) -> None:
        self._suite, self._query = suite, query
        self._first: list[Row] | None = None

    def _agree(self, first: list[Row], rows: list[Row]) -> bool:
        comparison = Comparison(column_kinds(self._suite, self._query), strict=True)
        return len(first) == len(rows) and all(map(comparison.same_row, first, rows))

    def check(self, rows: list[Row], side: Merganser) -> None:
        first = self._first = rows if self._first is None else self._first
        if rows == first or self._agree(first, rows):
            return
        reference = Reference(self._suite, self._query)
        if difference := reference.difference(rows, strict=True) or reference.difference(first, strict=True):
            raise DevError(f"query {self._query} is wrong with {side.options}, or in its first run: {difference}")


def _work(profile: Profile) -> list[tuple[str, str]]:
    return [(stage["purpose"], stage["plan"]) for stage in profile["stages"]]


def _facts(off: Profile | None, on: Profile) -> Record:
    planned = [join for join in (off or on)["joins"] if join["planned"] == "broadcast"]
    return {
        "changed": off is None or _work(off) != _work(on),
        "safe": safe_case_shapes(off) if off else [],
        "large": [join["build_rows"] for join in planned if join["build_rows"] > LARGE_ROWS],
        "acts": [[j["planned"], j["actual"], j["build_rows"], *j["rules"]] for j in on["joins"] if j["rules"]],
        "mb": [profile and round(profile["bytes_moved"] / 1e6) for profile in (off, on)],
    }


class _Query:
    def __init__(self, suite: Suite, query: str, rounds: int) -> None:
        self._suite, self._query, self._rounds = suite, query, rounds
        self._answers = _Answers(suite, query)
        self._is_warm = False

    def _run(self, setting: str, mode: str, patience: float | None) -> tuple[float, Profile | None]:
        """With `patience`, a run that outlasts it or fills the disk has no profile, and its time is a lower bound."""
        side = Merganser({"segments": SEGMENTS, "adaptive_join": mode, "join_order": "planned"}).changed(setting, mode)
        try:
            runs = side.run(self._suite, self._query, 1, patience or TIMEOUT_SECONDS)
        except QueryError as error:
            if patience and isinstance(error, EndedError):
                say(f"query {self._query} with {side.options}: {error}")
                return error.seconds, None
            raise DevError(f"query {self._query} with {side.options}: {error}") from error
        self._answers.check(runs.results[0], side)
        was_warm, self._is_warm = self._is_warm, True
        if was_warm or runs.seconds[0] > LONG_SECONDS:
            return runs.seconds[0], runs.profile
        return self._run(setting, mode, patience)

    def measure(self, setting: str, patience: float | None) -> Record:
        seconds: dict[str, list[float]] = {"off": [], "on": []}
        profiles: dict[str, Profile | None] = {}

        def play(turns: range) -> Record:
            for turn in turns:
                for mode in reversed(seconds) if (turn + int(self._query)) % 2 else seconds:
                    taken, profiles[mode] = self._run(setting, mode, patience if mode == "off" else None)
                    seconds[mode].append(taken)
            medians = {mode: round(statistics.median(times), 3) for mode, times in seconds.items()}
            return {**medians, **_facts(profiles["off"], profiles["on"] or {})}

        result = play(range(self._rounds))
        if result["changed"] and result["on"] > SUSPECT_RATIO * result["off"]:
            result = play(range(self._rounds, self._rounds + FURTHER_ROUNDS))
        return result


def _measure(results: Results, scale: float, settings: list[str], rounds: int) -> None:
    """Settings that give a query the same plan share one measurement."""
    suite = tpcds_data.load(scale)
    plans = {setting: _static_plans(suite, setting) for setting in (UNMISTAKEN, *settings)}
    for query in suite.queries:
        runner = _Query(suite, query, rounds)
        by_plan: dict[str, Record] = {}
        for setting, plan_of in plans.items():
            sound = by_plan.get(plans[UNMISTAKEN][query])
            patience = PATIENCE * sound["off"] + GRACE_SECONDS if sound and "estimate_scale" in setting else None
            shared = by_plan.get(plan_of[query])
            point = {"scale": scale, "setting": setting, "query": query, "plan": plan_of[query]}
            measure = shared.copy if shared else partial(runner.measure, setting, patience)
            by_plan[plan_of[query]] = results.ensure(PART, point, measure)


def planners(results: Results, scale: float, rounds: int) -> None:
    _measure(results, scale, ["planned_motion=threshold", "estimate_scale=0.01"], rounds)


def mistakes(results: Results, scale: float, rounds: int) -> None:
    _measure(results, scale / 10, [f"estimate_scale={factor:g}" for factor in MISTAKES], rounds)
