"""Python's values and frames, to the engine's and back."""

import datetime
import decimal
import numbers
import os
import sys
import uuid
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import pyarrow as pa

from merganser.engine import Parameter
from merganser.errors import DataError, NotSupportedError, UsageError

Row = tuple[Any, ...]
Conversion = Callable[[Any], Any]

# Arrow has no type for these, so they arrive as decimals or text.
_BY_SQL_TYPE: dict[str, Conversion] = {"HUGEINT": int, "UHUGEINT": int, "UUID": lambda text: uuid.UUID(str(text))}


def to_parameters(values: Sequence[object] | None) -> list[Parameter]:
    if isinstance(values, Mapping):
        raise NotSupportedError("Parameters go by position. Pass a list or a tuple, for ? or $1, $2…")
    if isinstance(values, str | bytes):
        raise UsageError("Parameters must be a list or a tuple, even if there is only one")
    return [] if values is None else [_to_parameter(value) for value in values]


def _to_parameter(value: object) -> Parameter:
    """What has no form of its own travels as text, which SQL casts as it would a quoted literal."""
    if value is None or isinstance(value, bool | str | bytes):
        return value
    if isinstance(value, numbers.Integral):
        return int(value) if -(2**63) <= int(value) < 2**63 else str(value)
    if isinstance(value, numbers.Real):
        return float(value)
    if isinstance(value, bytearray | memoryview):
        return bytes(value)
    if isinstance(value, decimal.Decimal):
        return format(value, "f")
    if isinstance(value, datetime.timedelta):
        return f"{value.days} days {value.seconds} seconds {value.microseconds} microseconds"
    if isinstance(value, datetime.date | datetime.time | uuid.UUID):
        return str(value)
    if isinstance(value, os.PathLike):
        return os.fsdecode(value)
    raise NotSupportedError(f"A {type(value).__name__} cannot be a parameter. Register many values as a table.")


def to_table(frame: Any) -> pa.Table:
    """Reads a stream to its end, because a view may be scanned many times."""
    pandas, polars = sys.modules.get("pandas"), sys.modules.get("polars")
    if pandas and isinstance(frame, pandas.DataFrame):
        return pa.Table.from_pandas(frame, preserve_index=False)
    if polars and isinstance(frame, polars.LazyFrame):
        frame = frame.collect()
    if not hasattr(frame, "__arrow_c_stream__"):
        raise UsageError(f"A {type(frame).__name__} is not an Arrow, pandas or Polars frame")
    return pa.table(frame)


def _to_timedelta(interval: Any) -> datetime.timedelta:
    return datetime.timedelta(days=interval.months * 30 + interval.days, microseconds=interval.nanoseconds // 1000)


def _convert(conversion: Conversion | None, value: Any) -> Any:
    return value if conversion is None or value is None else conversion(value)


def _conversion(arrow_type: pa.DataType) -> Conversion | None:
    """From what pyarrow gives to what DuckDB gives, where they differ."""
    if pa.types.is_interval(arrow_type):
        return _to_timedelta
    if pa.types.is_map(arrow_type):
        of_key, of_item = _conversion(arrow_type.key_type), _conversion(arrow_type.item_type)
        if pa.types.is_nested(arrow_type.key_type):
            return None  # Such keys cannot be hashed, so the map stays a list of pairs.
        return lambda pairs: {_convert(of_key, key): _convert(of_item, item) for key, item in pairs}
    if pa.types.is_struct(arrow_type):
        of_field = {field.name: _conversion(field.type) for field in arrow_type}
        if any(of_field.values()):
            return lambda struct: {name: _convert(of_field[name], value) for name, value in struct.items()}
    if pa.types.is_list(arrow_type) and (of_element := _conversion(arrow_type.value_type)):
        return lambda elements: [_convert(of_element, element) for element in elements]
    return None


def _to_values(column: pa.Array, name: str, sql_type: str) -> list[Any]:
    conversion = _BY_SQL_TYPE.get(sql_type) or _conversion(column.type)
    try:
        values = list(column.to_pylist())
        return values if conversion is None else [_convert(conversion, value) for value in values]
    except (OverflowError, ValueError) as error:
        raise DataError(f'A value of the {sql_type} column "{name}" has no Python form: {error}') from error


def to_rows(batch: pa.RecordBatch, columns: list[tuple[str, str]]) -> list[Row]:
    values = [_to_values(column, *description) for column, description in zip(batch.columns, columns, strict=True)]
    return list(zip(*values, strict=True))


def with_unique_names(table: pa.Table) -> pa.Table:
    names: dict[str, None] = {}
    for name in table.column_names:
        unique, repeats = name, 0
        while unique in names:
            repeats += 1
            unique = f"{name}_{repeats}"
        names[unique] = None
    return table.rename_columns(list(names))


def to_pandas(table: pa.Table) -> Any:
    """Decimals become floats and dates become datetime64, as in DuckDB, rather than columns of Python objects."""
    for index, field in enumerate(table.schema):
        if pa.types.is_decimal(field.type):
            table = table.set_column(index, field.name, table.column(index).cast(pa.float64()))
    return table.to_pandas(date_as_object=False)
