"""Runs named steps, going on after a failure so that one run shows every problem."""

from __future__ import annotations

import time
from collections.abc import Callable, Mapping

from devtool.process import DevError, say


def run_all(steps: Mapping[str, Callable[[], None]]) -> None:
    failed = []
    for name, step in steps.items():
        start = time.monotonic()
        try:
            step()
            say(f"{name}: passed in {time.monotonic() - start:.0f} s")
        except DevError as error:
            say(f"{name}: FAILED: {error}")
            failed.append(name)
    if failed:
        raise DevError(f"failed: {', '.join(failed)}")
