"""./dev lint and ./dev format."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Callable, Sequence
from pathlib import Path

from devtool import rooms, steps, tidy, toolchain
from devtool.paths import BUILD, ROOT
from devtool.process import DevError, run


def _files(paths: Sequence[Path]) -> list[Path]:
    for path in paths:
        if not path.exists():
            raise DevError(f"{path} does not exist")
    everything = [path for path in ROOT.iterdir() if path != BUILD and not path.name.startswith(".")]
    starts = [path.resolve() for path in paths] or everything
    return sorted({file for start in starts for file in (start, *start.rglob("*")) if file.is_file()})


def _cpp(files: list[Path]) -> list[Path]:
    return [file for file in files if file.suffix in (".h", ".cpp")]


def _python(files: list[Path]) -> list[Path]:
    return [file for file in files if file.suffix in (".py", ".pyi") or file == ROOT / "dev"]


def _clang_format(*arguments: str | Path) -> None:
    run([toolchain.linters() / "clang-format", *arguments])


def _python_tool(name: str, *arguments: str | Path) -> None:
    run([toolchain.python_tools() / name, *arguments], cwd=ROOT, quiet=True)


def lint(paths: Sequence[Path] = ()) -> None:
    files = _files(paths)
    cpp, python = _cpp(files), _python(files)
    typed = [file for file in python if not file.is_relative_to(ROOT / "tests")]
    checks: dict[str, tuple[list[Path], Callable[[], None]]] = {
        "ruff format": (python, lambda: _python_tool("ruff", "format", "--check", *python)),
        "ruff check": (python, lambda: _python_tool("ruff", "check", *python)),
        "mypy": (typed, lambda: _python_tool("mypy", *typed)),
        "rooms": (cpp, lambda: rooms.check(ROOT)),
        "clang-format": (cpp, lambda: _clang_format("--dry-run", "--Werror", *cpp)),
        "clang-tidy": (cpp, lambda: tidy.check(cpp)),
    }
    steps.run_all({name: check for name, (subjects, check) in checks.items() if subjects})


def lint_command(options: Namespace) -> int:
    lint(options.files)
    return 0


def format_command(options: Namespace) -> int:
    files = _files(options.files)
    if cpp := _cpp(files):
        _clang_format("-i", *cpp)
    if python := _python(files):
        _python_tool("ruff", "check", "--select=I", "--fix", *python)
        _python_tool("ruff", "format", *python)
    return 0
