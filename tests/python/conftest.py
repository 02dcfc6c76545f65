from collections.abc import Iterator

import pytest

import merganser


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--all-cases", action="store_true", help="run every case on Ray, not every fourth")


@pytest.fixture
def connection() -> Iterator[merganser.Connection]:
    with merganser.connect(adaptive=True, segments=3) as opened:
        yield opened
