"""Arrays and data frames as CSV files, so that the library reads them as it reads any table."""

import csv
import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

# A path, a pandas frame, a mapping of names to columns, a structured or two-dimensional array, or
# a tuple (sources, destinations, times) with perhaps a matrix of features after them.
Table: TypeAlias = Any
Column: TypeAlias = tuple[str, NDArray[Any]]
Schema: TypeAlias = Mapping[str, Any]  # "table" in a run's config.json, or one of its columns

_ROWS_AT_ONCE = 1 << 14
_ENDS = ("source", "destination", "time")


def _is_missing(value: object) -> bool:
    is_nan = isinstance(value, float | np.floating) and bool(np.isnan(value))
    return value is None or is_nan or type(value).__name__ in ("NAType", "NaTType")


def cells(values: Any) -> list[str]:
    """One column as text. Missing values are blank."""
    column = np.asarray(values)
    if column.dtype.kind == "m":
        column = column / np.timedelta64(1, "s")
    if column.dtype.kind == "S":
        column = np.char.decode(column)
    if column.dtype.kind in "OT":
        return ["" if _is_missing(value) else str(value) for value in column]
    text = column.astype(str)
    if column.dtype.kind in "fM":
        text[np.isnan(column)] = ""
    return list(text.tolist())


def _as_array(column: Any) -> NDArray[Any]:
    """A list, or whole numbers with gaps in pandas, must not pass through floats."""
    is_plain = isinstance(getattr(column, "dtype", None), np.dtype)
    if not is_plain and hasattr(column, "to_numpy") and hasattr(column, "iloc"):
        column = column.astype(object)
    return np.asarray(column, dtype=object if isinstance(column, list | tuple) else None)


def _split(parts: Sequence[Any]) -> list[Column]:
    arrays = [_as_array(part) for part in parts]
    return [("", column) for a in arrays for column in (a.T if a.ndim == 2 else [a])]


def _columns_of(table: Table) -> list[Column]:
    """Those that have only a place get an empty name."""
    if isinstance(table, Mapping) or (hasattr(table, "items") and hasattr(table, "columns")):
        named = [(name, _as_array(column)) for name, column in table.items()]
        is_named = any(isinstance(name, str) for name, _ in named)
        return [(str(name) if is_named else "", column) for name, column in named]
    if isinstance(table, tuple):
        return _split(table)
    array = _as_array(table)
    if array.dtype.names:
        return [(name, array[name]) for name in array.dtype.names]
    if array.ndim != 2:
        raise TypeError(
            "give a path, a data frame, a dict of columns, an array with a row for each event, "
            f"or a tuple (sources, destinations, times); not this {type(table).__name__}"
        )
    return _split([array])


def _name_anew(columns: list[Column], first: Sequence[str]) -> list[Column]:
    names = [*first, *(f"f{place + 1}" for place in range(len(columns)))]
    return [(name, column) for name, (_, column) in zip(names, columns, strict=False)]


def _name_as_trained(columns: list[Column], trained: Sequence[Mapping[str, Any]]) -> list[Column]:
    """Columns after the third are the run's other ones: all, all but labels, or its features."""
    ends = [place for end in _ENDS for place, own in enumerate(trained) if own["role"] == end]
    others = [place for place in range(len(trained)) if place not in ends]
    features = [place for place in others if trained[place]["role"] in ("number", "category")]
    unlabelled = [place for place in others if trained[place]["role"] != "label"]
    for rest in others, unlabelled, features, []:
        if len(ends) + len(rest) == len(columns):
            names = [trained[place]["name"] for place in ends + rest]
            names[: len(ends)] = [name or end for name, end in zip(names, _ENDS, strict=False)]
            placed = sorted(zip(ends + rest, names, range(len(columns)), strict=True))
            return [(name, columns[index][1]) for _, name, index in placed]
    raise ValueError(
        f"got {len(columns)} columns, and the model reads a source, a destination, a time and "
        f"{len(features)} features"
    )


def check_durations(values: Any, schema: Schema) -> None:
    """Durations are written as seconds, which a run in another unit would take for its own."""
    unit = schema["time_unit"]
    if np.asarray(values).dtype.kind == "m" and unit not in (None, "seconds"):
        raise ValueError(f"the model's times are plain {unit}; give such numbers, not timedeltas")


def _as_trained(column: Column, schema: Schema, by_name: Mapping[str, Schema]) -> Column:
    """Beside a decimal comma, the float 1.234 could pass for thousands; 1.2340 cannot."""
    name, values = column
    own = by_name.get(_fold(name), {"role": ""})
    if own["role"] == "time" or (not own["role"] and name == "time"):
        check_durations(values, schema)
    has_comma = own.get("decimal", schema.get("decimal")) == "comma"
    if has_comma and own["role"] in ("time", "number") and values.dtype.kind in "fOm":
        texts = [
            text + "0" if not isinstance(value, str) and re.search(r"\.\d{3}$", text) else text
            for value, text in zip(values, cells(values), strict=True)
        ]
        return name, np.array(texts, dtype=object)
    return column


def _fold(name: str) -> str:
    return re.sub("[ -]", "_", name.lower())


def _write(columns: list[Column], path: Path) -> Path:
    shapes = {column.shape for _, column in columns}
    if len(shapes) != 1 or len(min(shapes)) != 1:
        raise ValueError(f"the columns must be of one length, and have the shapes {sorted(shapes)}")
    if len(columns[0][1]) == 0:
        raise ValueError("the table has no rows")
    with path.open("w", newline="", encoding="utf-8") as file:
        file.write("sep=,\n")
        writer = csv.writer(file)
        writer.writerow(name for name, _ in columns)
        for first in range(0, len(columns[0][1]), _ROWS_AT_ONCE):
            texts = [cells(column[first : first + _ROWS_AT_ONCE]) for _, column in columns]
            writer.writerows(zip(*texts, strict=True))
    return path


def events_file(table: Table, path: Path, schema: Schema | None = None) -> str:
    """The table's own path, or else `path`, with the table in it."""
    if isinstance(table, str | os.PathLike):
        return os.fsdecode(table)
    columns = _columns_of(table)
    trained = schema["columns"] if schema else []
    if not any(name for name, _ in columns):
        columns = _name_as_trained(columns, trained) if trained else _name_anew(columns, _ENDS)
    if schema:
        by_name = {_fold(own["name"]): own for own in trained}
        columns = [_as_trained(column, schema, by_name) for column in columns]
    return str(_write(columns, path))


def nodes_file(table: Table | None, path: Path) -> str | None:
    """The same for a table of nodes, whose first column holds the ids unless names say so."""
    if table is None or isinstance(table, str | os.PathLike):
        return None if table is None else os.fsdecode(table)
    if getattr(getattr(table, "index", None), "name", None) is not None:
        table = table.reset_index()
    columns = _columns_of(table)
    is_named = any(name for name, _ in columns)
    return str(_write(columns if is_named else _name_anew(columns, ["id"]), path))
