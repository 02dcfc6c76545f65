"""The two edits to a 64-bit little-endian ELF file that patchelf cannot make. Neither moves a byte."""

from __future__ import annotations

import struct
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from devtool.process import DevError

DYNAMIC_SYMBOLS, VERSIONS_DEFINED, VERSIONS_NEEDED = 11, 0x6FFFFFFD, 0x6FFFFFFE
WEAK, UNIQUE = 2, 10
SYMBOL_SIZE = 24


class Section(NamedTuple):
    kind: int
    offset: int
    size: int
    link: int  # the section that holds its strings


def _sections(image: bytearray) -> list[Section]:
    start, header_size, count = struct.unpack_from("<Q10xHH", image, 0x28)
    return [Section(*struct.unpack_from("<4xI16xQQI", image, start + i * header_size)) for i in range(count)]


def _word(image: bytearray, at: int) -> int:
    return int.from_bytes(image[at : at + 4], "little")


def _chain(image: bytearray, at: int, next_field: int) -> Iterator[int]:
    """The offsets of records that each hold the distance to the next."""
    yield at
    while step := _word(image, at + next_field):
        at += step
        yield at


def _version_fields(image: bytearray, section: Section) -> Iterator[tuple[int, int]]:
    """For each version, the offsets of its name's index and of its name's hash."""
    if section.kind == VERSIONS_DEFINED:
        for definition in _chain(image, section.offset, 16):
            yield definition + _word(image, definition + 12), definition + 8
    elif section.kind == VERSIONS_NEEDED:
        for library in _chain(image, section.offset, 12):
            for version in _chain(image, library + _word(image, library + 8), 12):
                yield version + 8, version


def _name_hash(name: bytes) -> int:
    value = 0
    for byte in name:
        value = (value << 4) + byte
        value = (value ^ ((value >> 24) & 0xF0)) & 0x0FFFFFFF
    return value


def _weaken_unique_symbols(image: bytearray, symbols: Section) -> None:
    for info in range(symbols.offset + 4, symbols.offset + symbols.size, SYMBOL_SIZE):
        if image[info] >> 4 == UNIQUE:
            image[info] = (WEAK << 4) | (image[info] & 0xF)


def make_private(file: Path, version_prefixes: Mapping[bytes, bytes]) -> None:
    """Makes unique symbols weak, and gives symbol versions new prefixes of the same length."""
    image = bytearray(file.read_bytes())
    if not image.startswith(b"\x7fELF\x02\x01"):
        raise DevError(f"{file} is not a 64-bit little-endian ELF file")
    sections = _sections(image)
    for section in sections:
        if section.kind == DYNAMIC_SYMBOLS:
            _weaken_unique_symbols(image, section)
        for name_field, hash_field in _version_fields(image, section):
            name = sections[section.link].offset + _word(image, name_field)
            for old, new in version_prefixes.items():
                if image.startswith(old, name):
                    image[name : name + len(old)] = new
            struct.pack_into("<I", image, hash_field, _name_hash(bytes(image[name : image.index(0, name)])))
    file.write_bytes(image)
