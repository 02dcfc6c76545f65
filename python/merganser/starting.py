"""Starting the segments, in this process or on Ray."""

import os
from collections.abc import Mapping
from typing import Any

from merganser import _native
from merganser.engine import Engine, Options
from merganser.errors import UsageError
from merganser.local_engine import LocalEngine

Setting = str | int | float | bool | os.PathLike[str]


def make_options(
    adaptive: bool,
    segments: int | None,
    threads: int | None,
    data: str | os.PathLike[str] | None,
    settings: Mapping[str, Setting],
) -> Options:
    named = {"adaptive_join": "on", **settings} if adaptive else settings
    return Options(
        segments=_count("segments", segments, _native.MAX_SEGMENTS),
        threads=_count("threads", threads, _native.MAX_THREADS),
        data="" if data is None else str(data) if "://" in str(data) else os.path.abspath(data),
        settings=[
            (name, str(value).lower() if isinstance(value, bool) else str(value)) for name, value in named.items()
        ],
    )


def _count(name: str, value: int | None, most: int) -> int:
    if value is not None and not (isinstance(value, int) and 1 <= value <= most):
        raise UsageError(f"{name} must be a whole number from 1 to {most}, not {value!r}")
    return value or 0


def start_engine(options: Options, ray: bool | Mapping[str, Any], coordinates_here: bool = False) -> Engine:
    """On Ray, `coordinates_here` keeps the coordinator on this machine."""
    if not isinstance(ray, Mapping) and not ray:
        return LocalEngine.open(options)
    try:
        from merganser.ray_actors import RayActors
        from merganser.ray_engine import RayEngine
    except ModuleNotFoundError as error:
        if error.name != "ray":
            raise
        raise UsageError("Ray is not installed. Run: pip install ray") from error
    return RayEngine(RayActors(options, ray if isinstance(ray, Mapping) else {}, coordinates_here))
