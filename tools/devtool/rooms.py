"""Checks that each room of src/ includes only the rooms that CMakeLists.txt says it uses."""

from __future__ import annotations

import re
from dataclasses import dataclass
from pathlib import Path

from devtool.process import DevError

DUCKDB_HEADER = re.compile(r"duckdb[/.]|parquet_")


@dataclass(frozen=True)
class Room:
    folder: str
    reaches: frozenset[str]  # itself and all that it uses, directly or not
    has_duckdb: bool


def read_rooms(root: Path) -> list[Room]:
    by_target: dict[str, Room] = {}
    for folder, rest in re.findall(
        r"^merganser_room\((\S+) (.*)\)$", (root / "CMakeLists.txt").read_text(), re.MULTILINE
    ):
        reaches = {folder}
        # A room that is only linked, as in $<LINK_ONLY:…>, does not lend its headers.
        for target in (word for word in rest.split() if word.startswith("merganser_")):
            if target not in by_target:
                raise DevError(f"the room {folder} uses {target}, which is not listed before it")
            reaches |= by_target[target].reaches
        by_target[f"merganser_{Path(folder).name}"] = Room(folder, frozenset(reaches), "DUCKDB" in rest.split())
    return list(by_target.values())


def _room_of(path: Path, rooms: list[Room]) -> Room | None:
    """The path starts below src/."""
    around = (room for room in rooms if path.is_relative_to(room.folder))
    return max(around, key=lambda room: len(room.folder), default=None)


def faults(root: Path) -> list[str]:
    rooms, source = read_rooms(root), root / "src"
    found = []
    for file in sorted(file for file in source.rglob("*") if file.suffix in (".h", ".cpp")):
        name = file.relative_to(source)
        if not (room := _room_of(name, rooms)):
            found.append(f"src/{name} is in no room")
            continue
        for header in re.findall(r'^#\s*include\s*["<](.+?)[">]', file.read_text(), re.MULTILINE):
            other = _room_of(Path(header), rooms) if (source / header).is_file() else None
            if other and other.folder not in room.reaches:
                found.append(f"src/{name} includes {header}, but {room.folder} does not use {other.folder}")
            elif DUCKDB_HEADER.match(header) and not room.has_duckdb:
                found.append(f"src/{name} includes {header}, but {room.folder} does not use DuckDB")
    return found


def check(root: Path) -> None:
    if found := faults(root):
        raise DevError("\n".join(found))
