"""A result's Arrow columns as the Python values that DuckDB's package gives."""

import datetime
import json
import uuid
from collections.abc import Callable
from itertools import pairwise
from typing import Any

import pyarrow as pa

from merganser.errors import DataError

Row = tuple[Any, ...]

_TICKS_PER_DAY = {"us": 86_400 * 10**6, "ns": 86_400 * 10**9}
_INFINITY = 2**63 - 1


def _to_integer(value: Any, signed: bool) -> int:
    return int.from_bytes(value, "little", signed=signed) if isinstance(value, bytes) else int(value)


def _from_bignum(stored: bytes) -> int:
    """Three bytes give the sign and the length. The magnitude follows, inverted if the number is negative."""
    magnitude = int.from_bytes(stored[3:])
    return magnitude if stored[0] & 0x80 else magnitude + 1 - (1 << 8 * len(stored[3:]))


def _from_bits(stored: bytes) -> str:
    """The first byte counts the unused bits at the start of the second."""
    return "".join(f"{byte:08b}" for byte in stored[1:])[stored[0] :]


def _from_time_with_offset(value: str | bytes) -> datetime.time:
    if isinstance(value, str):
        if value.startswith("24"):
            raise ValueError("24:00:00 is past the end of a day")
        return datetime.time.fromisoformat(value)
    # The upper 40 bits are microseconds. The rest count seconds down from the largest offset, of 15:59:59.
    microseconds, below_largest = divmod(int.from_bytes(value, "little"), 1 << 24)
    zone = datetime.timezone(datetime.timedelta(seconds=57_599 - below_largest))
    seconds, fraction = divmod(microseconds, 10**6)
    return datetime.time(seconds // 3600, seconds // 60 % 60, seconds % 60, fraction, zone)


def _from_interval(interval: Any) -> datetime.timedelta:
    return datetime.timedelta(days=interval.months * 30 + interval.days, microseconds=interval.nanoseconds // 1000)


# Each takes both the usual form and the one that arrow_lossless_conversion gives.
_BY_LABEL: dict[str, Callable[[Any], Any]] = {
    "HUGEINT": lambda value: _to_integer(value, signed=True),
    "UHUGEINT": lambda value: _to_integer(value, signed=False),
    "BIGNUM": _from_bignum,
    "BIT": _from_bits,
    "TIMETZ": _from_time_with_offset,
    "VARIANT": json.loads,
    "INTERVAL": _from_interval,
}


def label_of(field: pa.Field) -> str:
    """The SQL type, where pyarrow would not give the value that DuckDB does. Otherwise it is empty."""
    if isinstance(field.type, pa.OpaqueType):
        return str(field.type.type_name).upper().replace("_", "")
    if pa.types.is_interval(field.type):
        return "INTERVAL"
    return str((field.metadata or {}).get(b"merganser.type", b"").decode())


def holds(field: pa.Field, is_wanted: Callable[[pa.Field], bool]) -> bool:
    """Whether the field or any within it is wanted."""
    return is_wanted(field) or any(holds(field.type.field(i), is_wanted) for i in range(field.type.num_fields))


def needs_converting(field: pa.Field) -> bool:
    return bool(label_of(field)) or pa.types.is_map(field.type) or pa.types.is_union(field.type)


def _may_be_out_of_range(field: pa.Field) -> bool:
    """pyarrow would wrap the time 24:00:00 round, and give an infinite TIMESTAMP_NS as a day in 2262."""
    return bool(pa.types.is_time64(field.type) or field.type == pa.timestamp("ns"))


def _values(array: pa.Array, field: pa.Field) -> list[Any]:
    kind = field.type
    if not holds(field, lambda part: needs_converting(part) or _may_be_out_of_range(part)):
        return list(array.to_pylist())
    if pa.types.is_union(kind):
        members = [_values(array.field(i), kind.field(i)) for i in range(kind.num_fields)]
        tags = array.buffers()[1][array.offset : array.offset + len(array)].to_pybytes() if len(array) else b""
        return [members[tag][row] for row, tag in enumerate(tags)]
    if kind.num_fields > 0:
        nested = _structs(array, field) if pa.types.is_struct(kind) else _lists(array, kind)
        return [
            value if is_valid else None for value, is_valid in zip(nested, array.is_valid().to_pylist(), strict=True)
        ]
    if convert := _BY_LABEL.get(label_of(field)):
        return [None if value is None else convert(value) for value in array.to_pylist()]
    if _may_be_out_of_range(field):
        end = _TICKS_PER_DAY[kind.unit] if pa.types.is_time64(kind) else _INFINITY
        if not {end, -end}.isdisjoint(array.view(pa.int64()).to_pylist()):
            raise ValueError("it is 24:00:00 or infinite")
    return list(array.to_pylist())


def _structs(array: pa.Array, field: pa.Field) -> list[Any]:
    rows = zip(*(_values(array.field(i), part) for i, part in enumerate(field.type)), strict=True)
    if label_of(field) == "TUPLE":
        return list(rows)
    names = [part.name for part in field.type]
    return [dict(zip(names, row, strict=True)) for row in rows]


def _lists(array: pa.Array, kind: pa.DataType) -> list[Any]:
    if pa.types.is_fixed_size_list(kind):
        spans = list(pairwise((array.offset + row) * kind.list_size for row in range(len(array) + 1)))
    elif pa.types.is_list_view(kind) or pa.types.is_large_list_view(kind):
        spans = [(at, at + size) for at, size in zip(array.offsets.to_pylist(), array.sizes.to_pylist(), strict=True)]
    else:
        spans = list(pairwise(array.offsets.to_pylist()))
    first = min((start for start, end in spans if start < end), default=0)
    within = array.values[first : max((end for start, end in spans if start < end), default=0)]

    def cut(values: list[Any]) -> list[list[Any]]:
        return [values[start - first : end - first] for start, end in spans]

    if not pa.types.is_map(kind):
        return cut(_values(within, kind.value_field))
    keys, items = cut(_values(within.field(0), kind.key_field)), cut(_values(within.field(1), kind.item_field))
    if pa.types.is_nested(kind.key_type) or label_of(kind.key_field) == "VARIANT":  # Such keys cannot be hashed.
        return [{"key": row_keys, "value": row_items} for row_keys, row_items in zip(keys, items, strict=True)]
    return [dict(zip(row_keys, row_items, strict=True)) for row_keys, row_items in zip(keys, items, strict=True)]


def to_values(array: pa.Array, field: pa.Field, sql_type: str) -> list[Any]:
    try:
        values = _values(array, field)
    except (OverflowError, ValueError) as error:
        raise DataError(f'A value of the {sql_type} column "{field.name}" has no Python form: {error}') from error
    return [None if value is None else uuid.UUID(str(value)) for value in values] if sql_type == "UUID" else values


def to_rows(batch: pa.RecordBatch, sql_types: list[str]) -> list[Row]:
    return list(zip(*map(to_values, batch.columns, batch.schema, sql_types), strict=True))
