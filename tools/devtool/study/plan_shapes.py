"""Why a join's probe side was already hashed on its key, read from the stages in a profile."""

import re

from devtool.bench.sides import Profile

TABLE, JOIN, GROUPING = SHAPES = ("table", "join", "grouping")

_SOURCE = re.compile(r"^ *(?:Scan |Read stage (\d+) \((\w+))", re.MULTILINE)


def _origin(plan: str, profile: Profile) -> str:
    """A plan lists each probe side first, so the first source is where its rows come from."""
    source = _SOURCE.search(plan)
    if source is None or source[1] is None:
        return TABLE
    stage = profile["stages"][int(source[1]) - 1]
    if source[2] == "local":
        return _origin(stage["plan"], profile)
    return JOIN if " of join " in stage["purpose"] else GROUPING


def safe_case_shapes(profile: Profile) -> list[str]:
    """One for each join in the safe case. The run must have swapped no sides."""
    shapes = []
    for number, join in enumerate(profile["joins"], start=1):
        label = f"Join {number}: "
        if join["safe_case"]:
            plan = next((stage["plan"] for stage in profile["stages"] if label in stage["plan"]), None)
            shapes += [_origin(plan[plan.index(label) :], profile)] if plan else []
    return shapes
