from collections.abc import Iterator

import pytest

import merganser


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--all-cases", action="store_true", help="run every case on Ray, not every fourth")


@pytest.fixture
def connection() -> Iterator[merganser.Connection]:
    with merganser.connect(adaptive=True, segments=3) as opened:
        yield opened


@pytest.fixture(scope="module", params=[1, 3], ids=["1 segment", "3 segments"])
def shared(request: pytest.FixtureRequest) -> Iterator[merganser.Connection]:
    """For tests that leave nothing behind."""
    with merganser.connect(segments=request.param) as opened:
        yield opened
