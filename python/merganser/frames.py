"""Arrow tables to and from the frames of pandas and Polars."""

import sys
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from merganser import values
from merganser.errors import DataError, UsageError

# A float holds every whole number up to this one, and so every number of 15 digits.
_LARGEST_EXACT = 2**53
_EXACT_DIGITS = 15


def to_table(frame: Any) -> pa.Table:
    """Reads a stream to its end, because a view may be scanned many times."""
    pandas, polars = sys.modules.get("pandas"), sys.modules.get("polars")
    if pandas and isinstance(frame, pandas.DataFrame):
        return _from_pandas(frame)
    if polars and isinstance(frame, polars.LazyFrame | polars.DataFrame):
        return _from_polars(frame.collect() if isinstance(frame, polars.LazyFrame) else frame)
    if not hasattr(frame, "__arrow_c_stream__"):
        raise UsageError(f"A {type(frame).__name__} is not an Arrow, pandas or Polars frame")
    return pa.table(frame)


def _from_pandas(frame: Any) -> pa.Table:
    import pandas

    frame = frame.copy(deep=False)
    for index, (_, column) in enumerate(frame.items()):
        kind = pandas.api.types.infer_dtype(column) if column.dtype == object else ""
        if kind == "integer" and not all(-(2**63) <= number < 2**63 for number in column.dropna()):
            exact = _long_integers([None if pandas.isna(number) else int(number) for number in column])
        elif kind == "time" and any(time.utcoffset() is not None for time in column.dropna()):
            # Arrow's times have no offset.
            exact = pa.array([None if pandas.isna(time) else str(time) for time in column])
        else:
            continue
        frame.isetitem(index, pandas.arrays.ArrowExtensionArray(exact))
    return pa.Table.from_pandas(frame, preserve_index=False)


def _from_polars(frame: Any) -> pa.Table:
    """Polars gives its integers of 128 bits in a form that only it knows."""
    long = [name for name, dtype in frame.schema.items() if str(dtype) in ("Int128", "UInt128")]
    table = pa.table(frame.with_columns(frame[name].is_null() for name in long) if long else frame)
    for name in long:
        table = table.set_column(frame.columns.index(name), name, _long_integers(frame[name].to_list()))
    return table


def _long_integers(numbers: list[int | None]) -> pa.Array:
    """The engine reads these as a DECIMAL(38, 0), or else as a UHUGEINT."""
    is_short = all(abs(number or 0) < 10**38 for number in numbers)
    try:
        return pa.array(numbers, pa.decimal128(38) if is_short else pa.decimal256(39))
    except pa.ArrowInvalid as error:
        raise DataError("A frame holds an integer of more than 39 digits") from error


def to_pandas(table: pa.Table, sql_types: list[str]) -> Any:
    import pandas

    columns = map(_to_pandas_column, table.columns, table.schema, sql_types)
    return pandas.DataFrame(dict(zip(_unique(table.column_names), columns, strict=True)), copy=False)


def to_polars(table: pa.Table, sql_types: list[str]) -> Any:
    import polars

    columns = map(_to_polars_column, table.columns, table.schema, sql_types)
    return polars.DataFrame(dict(zip(_unique(table.column_names), columns, strict=True)))


def _unique(names: list[str]) -> list[str]:
    taken: dict[str, None] = {}
    for name in names:
        unique, repeats = name, 0
        while unique in taken:
            repeats += 1
            unique = f"{name}_{repeats}"
        taken[unique] = None
    return list(taken)


def _python_values(column: pa.ChunkedArray, field: pa.Field, sql_type: str) -> list[Any]:
    return [value for chunk in column.chunks for value in values.to_values(chunk, field, sql_type)]


def _is_within(column: pa.ChunkedArray, largest: int) -> bool:
    return all(bound is None or -largest <= bound <= largest for bound in pc.min_max(column).as_py().values())


def _nearest_floats(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Arrow's own cast multiplies by a rounded power of ten, so that 19.99 becomes 19.990000000000002."""
    if column.type.precision > _EXACT_DIGITS or not pa.types.is_decimal128(column.type):
        return column.cast(pa.string()).cast(pa.float64())
    unscaled = [chunk.view(pa.decimal128(column.type.precision)).cast(pa.int64()) for chunk in column.chunks]
    return pc.divide(pa.chunked_array(unscaled, pa.int64()).cast(pa.float64()), float(10**column.type.scale))


def _to_pandas_column(column: pa.ChunkedArray, field: pa.Field, sql_type: str) -> Any:
    """Decimals become floats and dates become datetime64, as in DuckDB. No integer is rounded to become a float."""
    import pandas

    label, kind = values.label_of(field), field.type
    if pa.types.is_decimal(kind) and (not label or _is_within(column, _LARGEST_EXACT)):
        return _nearest_floats(column).to_pandas()
    if pa.types.is_integer(kind) and column.null_count > 0 and not _is_within(column, _LARGEST_EXACT):
        return column.to_pandas(types_mapper={pa.int64(): pandas.Int64Dtype(), pa.uint64(): pandas.UInt64Dtype()}.get)
    if pa.types.is_dictionary(kind):
        return column.to_pandas().cat.as_ordered()
    if label == "INTERVAL":
        return _durations(column, field).to_pandas()
    if sql_type == "UUID" or pa.types.is_time(kind) or values.holds(field, _is_lost_in_pandas(field)):
        return pandas.Series(_python_values(column, field, sql_type), dtype=object)
    return column.to_pandas(date_as_object=False, integer_object_nulls=kind.num_fields > 0)


def _is_lost_in_pandas(column: pa.Field) -> Any:
    # Within a list or a struct, pyarrow would give a timestamp in nanoseconds as a bare number.
    return lambda part: values.needs_converting(part) or (part is not column and part.type == pa.timestamp("ns"))


def _durations(column: pa.ChunkedArray, field: pa.Field) -> pa.Array:
    try:
        return pa.array(_python_values(column, field, "INTERVAL"), pa.duration("us"))
    except (OverflowError, pa.ArrowInvalid) as error:
        raise DataError(f'A value of the INTERVAL column "{field.name}" is too long for a frame') from error


def _to_polars_column(column: pa.ChunkedArray, field: pa.Field, sql_type: str) -> Any:
    import polars

    label = values.label_of(field)
    if label == "INTERVAL":
        return polars.Series(_durations(column, field))
    if label == "UHUGEINT" or (label == "HUGEINT" and not _fits_decimal(column)):
        dtype = polars.Int128 if label == "HUGEINT" else polars.UInt128
        return polars.Series(_python_values(column, field, sql_type), dtype=dtype)
    if values.holds(field, _is_unknown_to_polars):
        return polars.Series(_python_values(column, field, sql_type), dtype=polars.Object)
    return polars.DataFrame(pa.table({"values": column})).to_series()


def _fits_decimal(column: pa.ChunkedArray) -> bool:
    return bool(pa.types.is_decimal(column.type)) and _is_within(column, 10**38 - 1)


def _is_unknown_to_polars(field: pa.Field) -> bool:
    return pa.types.is_union(field.type) or values.label_of(field) in ("INTERVAL", "UHUGEINT", "BIGNUM")
