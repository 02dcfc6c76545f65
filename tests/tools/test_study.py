"""What ./dev study concludes from its measurements, and that it resumes."""

import json

import pytest

from devtool.paths import ROOT
from devtool.process import DevError
from devtool.study import report, trial
from devtool.study.joins import Join
from devtool.study.plan_shapes import safe_case_shapes
from devtool.study.results import Results


def point(broadcast, redistribute, adaptive, predicted=(100, 10)):
    def timing(wall):
        return {"wall": wall, "bytes_moved": 0, "broadcast_ms": predicted[0], "redistribute_ms": predicted[1]}

    walls = {"broadcast": broadcast, "redistribute": redistribute, "from broadcast": adaptive}
    return trial.Case({"result": {name: timing(wall) for name, wall in walls.items()}}, "broadcast")


def test_a_false_positive_is_slower_than_the_plan_beyond_the_noise():
    assert point(1.0, 2.0, adaptive=1.2).is_false_positive
    assert not point(1.0, 2.0, adaptive=1.1).is_false_positive
    assert not point(0.002, 0.004, adaptive=0.004).is_false_positive


def test_a_miss_lies_outside_the_dead_zone():
    assert point(2.0, 1.0, adaptive=2.0).is_miss
    assert not point(2.0, 1.0, adaptive=1.1).is_miss
    assert not point(2.0, 1.0, adaptive=2.0, predicted=(100, 60)).is_miss
    assert not point(2.0, 1.0, adaptive=2.0, predicted=(4, 1)).is_miss


def test_a_seed_fixes_the_points():
    assert list(trial.random_joins(1)) == list(trial.random_joins(1)) != list(trial.random_joins(2))
    assert all(Join(**join.point()) == join for join in trial.random_joins(1))


def test_a_study_resumes_without_measuring_again(tmp_path):
    Results(tmp_path / "results.json").ensure("part", {"rows": 1}, lambda: {"wall": 2})
    assert Results(tmp_path / "results.json").ensure("part", {"rows": 1}, pytest.fail) == {"wall": 2}


@pytest.mark.parametrize(("text", "cause"), [("[", "not a study"), (json.dumps({"version": 2, "parts": {}}), "2")])
def test_other_files_are_refused(tmp_path, text, cause):
    (tmp_path / "results.json").write_text(text)
    with pytest.raises(DevError, match=cause):
        Results(tmp_path / "results.json")


def test_the_safe_case_is_traced_to_what_placed_the_probe_side():
    stages = [
        {"purpose": "probe side of join 1", "plan": "Scan a"},
        {"purpose": "partial aggregate", "plan": "Scan b"},
        {"purpose": "result", "plan": "Join 2: inner\n  Join 1: inner\n    Read stage 1 (redistribute)"},
        {"purpose": "result", "plan": "Join 3: inner\n  Read stage 2 (redistribute)\nJoin 4: inner\n  Scan c"},
    ]
    joins = [{"safe_case": safe} for safe in (False, True, True, True)]
    assert safe_case_shapes({"stages": stages, "joins": joins}) == ["join", "grouping", "table"]


def test_the_published_results_open_and_hold_no_false_positive():
    results = Results(ROOT / "docs" / "study" / "results.json")
    assert len(trial.final_records(results)) >= 40
    assert "False positives:\n\nNone." in report.markdown(results)
