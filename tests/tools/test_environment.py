"""./dev run installs no more than its command needs."""

from pathlib import Path

from devtool import environment, toolchain


def test_only_a_linter_installs_the_linters(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setattr(environment, "for_running", lambda: {"PATH": "others"})
    monkeypatch.setattr(toolchain, "linters", lambda: Path("linters"))
    assert environment.for_command("mpiexec")["PATH"] == "others"
    assert environment.for_command("clang-tidy")["PATH"] == "linters:others"
