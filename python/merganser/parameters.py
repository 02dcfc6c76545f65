"""Python's values as a statement's parameters."""

import datetime
import decimal
import numbers
import os
import sys
import uuid
from collections.abc import Mapping, Sequence
from typing import Any

from merganser.errors import UnsupportedParameterError, WrongCallError

Parameters = Sequence[object] | Mapping[str, object]

# The form that the engine takes, and that Ray can send. A list is a list and a dict is a struct. A tuple is an SQL type
# and the value's text, or "MAP" with the keys and the values.
Parameter = bool | int | float | str | bytes | list[Any] | dict[str, Any] | tuple[Any, ...] | None


def to_parameters(values: Parameters | None) -> dict[str, Parameter]:
    """Those that go by position are named "1", "2" and so on."""
    if isinstance(values, str | bytes):
        raise WrongCallError("Parameters must be a list, a tuple or a dict, even if there is only one")
    named = values.items() if isinstance(values, Mapping) else enumerate(() if values is None else values, start=1)
    return {str(name): _to_parameter(value) for name, value in named}


def _to_parameter(value: Any) -> Parameter:
    value = _without_numpy(value)
    if value is None or isinstance(value, bool | str | bytes):
        return value
    if isinstance(value, numbers.Integral):
        return _from_integer(int(value))
    if isinstance(value, numbers.Real):
        return float(value)
    if isinstance(value, decimal.Decimal):
        return _from_decimal(value)
    if isinstance(value, bytearray | memoryview):
        return bytes(value)
    if isinstance(value, datetime.date | datetime.time | datetime.timedelta):
        return _from_time(value)
    if isinstance(value, uuid.UUID):
        return "UUID", str(value)
    if isinstance(value, os.PathLike):
        return os.fsdecode(value)
    if isinstance(value, list | tuple):
        return [_to_parameter(item) for item in value]
    if isinstance(value, Mapping):
        return _from_mapping(value)
    raise UnsupportedParameterError(f"A {type(value).__name__} cannot be a parameter")


def _without_numpy(value: Any) -> Any:
    numpy, pandas = sys.modules.get("numpy"), sys.modules.get("pandas")
    if pandas and (value is pandas.NA or value is pandas.NaT):
        return None
    if not (numpy and isinstance(value, numpy.generic | numpy.ndarray)):
        return value
    if value.ndim > 0:
        return list(value)
    if value.dtype.kind in "mM" and isinstance(value.item(), int):
        # numpy gives a bare count where Python's types are too coarse.
        if pandas and numpy.datetime_data(value.dtype)[0] == "ns":
            return (pandas.Timestamp if value.dtype.kind == "M" else pandas.Timedelta)(value[()])
        raise UnsupportedParameterError(f"The {value.dtype} {value} cannot be a parameter. Give it in microseconds.")
    return value.item()


def _from_integer(value: int) -> Parameter:
    if -(2**63) <= value < 2**63:
        return value
    text = format(decimal.Decimal(value), "f")  # str() refuses very long numbers.
    if 0 <= value < 2**64:
        return "UBIGINT", text
    if -(2**127) <= value < 2**127:
        return "HUGEINT", text
    return "UHUGEINT" if 0 <= value < 2**128 else "BIGNUM", text


def _from_decimal(value: decimal.Decimal) -> Parameter:
    if value.is_finite():
        return "DECIMAL", format(value, "f")
    return "DOUBLE", "NaN" if value.is_nan() else str(value)


def _from_time(value: datetime.date | datetime.time | datetime.timedelta) -> Parameter:
    if isinstance(value, datetime.timedelta):
        return "INTERVAL", f"{value.days} days {value.seconds} seconds {value.microseconds} microseconds"
    if isinstance(value, datetime.time):
        return "TIME" if value.utcoffset() is None else "TIMETZ", str(value)
    if not isinstance(value, datetime.datetime):
        return "DATE", str(value)
    if value.utcoffset() is not None:
        return "TIMESTAMPTZ", str(value)
    return "TIMESTAMP_NS" if getattr(value, "nanosecond", 0) else "TIMESTAMP", str(value)


def _from_mapping(value: Mapping[Any, Any]) -> Parameter:
    """As in DuckDB, text keys make a struct, and {"key": [...], "value": [...]} spells out a map."""
    keys, items = list(value), list(value.values())
    are_lists = set(keys) == {"key", "value"} and all(isinstance(item, list) for item in items)
    if are_lists and len(value["key"]) == len(value["value"]):
        return "MAP", _to_parameter(value["key"]), _to_parameter(value["value"])
    if keys and all(isinstance(key, str) for key in keys):
        return {key: _to_parameter(item) for key, item in value.items()}
    return "MAP", _to_parameter(keys), _to_parameter(items)
