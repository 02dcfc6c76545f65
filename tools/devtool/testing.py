"""./dev test."""

from __future__ import annotations

import subprocess
from argparse import Namespace

from devtool import cmake, environment, lake, lint, steps, wheel
from devtool.paths import BUILD, ROOT
from devtool.process import DevError, cores, run

# Each example's program, and the first line that it must print.
EXAMPLES = {"engine": ("join", "10000 rows match"), "rules": ("second-opinion", "redistribute")}


def _ctest(preset: str) -> None:
    cmake.build([] if preset == "release" else ["checked"], preset)
    run(["ctest", "--preset", preset, "--parallel", str(cores())], env=environment.for_running(), cwd=ROOT)


def _pytest() -> None:
    cmake.build()
    run(["pytest", "--quiet"], env=environment.for_running(), cwd=ROOT)


def _examples() -> None:
    definitions = [f"-D{name}={value}" for name, value in cmake.user_definitions(cmake.install()).items()]
    env = environment.for_building()
    for example, (program, expected) in EXAMPLES.items():
        folder = BUILD / "examples" / example
        run(
            ["cmake", "--fresh", "-G", "Ninja", "-S", ROOT / "examples" / example, "-B", folder, *definitions],
            env,
            quiet=True,
        )
        run(["cmake", "--build", folder], env, quiet=True)
        done = subprocess.run([folder / program], capture_output=True, text=True, check=False)
        if done.returncode != 0 or done.stdout.splitlines()[:1] != [expected]:
            raise DevError(
                f"examples/{example} should begin with '{expected}', but printed: {done.stdout}{done.stderr}"
            )


def _python_package() -> None:
    """Tests the wheel, as only there are the libraries kept apart from those of duckdb, pyarrow and Ray."""
    wheel.run_python(["-m", "pytest", "--quiet", "tests/python"])


def main(options: Namespace) -> int:
    known = {
        "unit": lambda: _ctest("release"),
        "program": _pytest,
        "lake": lake.test,
        "examples": _examples,
        "python": _python_package,
        "lint": lint.lint,
        "asan": lambda: _ctest("asan"),
        "tsan": lambda: _ctest("tsan"),
    }
    steps.run_all({name: known[name] for name in options.steps or known})
    return 0
