"""The user's cache survives set-ups that are interrupted, or run side by side."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from devtool import cache


@pytest.fixture(autouse=True)
def private_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))


def test_an_interrupted_folder_is_made_afresh():
    def interrupted(folder):
        (folder / "half").mkdir(parents=True)
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        cache.ensure("thing", interrupted)
    folder = cache.ensure("thing", lambda folder: (folder / "whole").mkdir(parents=True))
    assert [path.name for path in folder.iterdir() if path.is_dir()] == ["whole"]


def test_callers_side_by_side_fill_once_and_see_it_whole():
    calls = []

    def fill(folder):
        calls.append(folder)
        folder.mkdir()
        time.sleep(0.05)
        (folder / "file").write_text("whole")

    with ThreadPoolExecutor(4) as pool:
        texts = list(pool.map(lambda _: (cache.ensure("thing", fill) / "file").read_text(), range(4)))
    assert (len(calls), texts) == (1, ["whole"] * 4)
