"""Running other programs, and reporting on standard error."""

from __future__ import annotations

import os
import shlex
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Union

Command = Sequence[Union[str, Path]]


class DevError(Exception):
    """A failure that its message explains, so no traceback is shown."""


def say(message: str) -> None:
    print(f"dev: {message}", file=sys.stderr, flush=True)


def cores() -> int:
    return len(os.sched_getaffinity(0))


def run(command: Command, env: Mapping[str, str] | None = None, cwd: Path | None = None, quiet: bool = False) -> None:
    """Runs a command to its end. A quiet one shows its output only if it fails."""
    words = [str(word) for word in command]
    try:
        done = subprocess.run(
            words,
            env=env,
            cwd=cwd,
            stdout=subprocess.PIPE if quiet else None,
            stderr=subprocess.STDOUT if quiet else None,
            text=True,
            errors="replace",
            check=False,
        )
    except OSError as error:
        raise DevError(f"cannot run {words[0]}: {error.strerror}") from error
    if done.returncode != 0:
        sys.stderr.write(done.stdout or "")
        shown = shlex.join(words[:12]) + (" …" if words[12:] else "")
        raise DevError(f"exit code {done.returncode} from: {shown}")
