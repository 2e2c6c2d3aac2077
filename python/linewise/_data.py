"""Converts Python data and options to the representations that the native module takes."""

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np

Array: TypeAlias = "np.ndarray[Any, np.dtype[Any]]"
Column: TypeAlias = "tuple[str, Array, tuple[str, ...] | None]"
Table: TypeAlias = "tuple[Column, ...]"
OptionPairs: TypeAlias = "tuple[tuple[str, str | Table], ...]"
Tally: TypeAlias = "tuple[int, object, str]"  # a count of cases, and the first one's id and note
Path: TypeAlias = "str | os.PathLike[str]"
Data: TypeAlias = Any  # a path, a pandas frame, or a mapping of names to columns


def is_path(data: Data) -> bool:
    return isinstance(data, (str, os.PathLike))


def is_table(data: Data) -> bool:
    is_sparse_matrix = hasattr(data, "toarray")  # a dok_matrix is a Mapping too
    return isinstance(data, Mapping) and not is_sparse_matrix or hasattr(data, "columns")


def transpose_records(x: Any) -> Any:
    """Converts a list of named rows (mappings or pandas Series) to a mapping of columns."""
    if not isinstance(x, (list, tuple)) or not x or not all(hasattr(row, "keys") for row in x):
        return x
    names = dict.fromkeys(name for row in x for name in row.keys())
    if not all(isinstance(name, str) for name in names):
        return x
    return {name: [row.get(name) for row in x] for name in names}


def find_categorical_columns(data: Data) -> list[str] | None:
    """Returns the names of a frame's columns of dtype `category`, or None if it has none."""
    dtypes = data.dtypes.items() if hasattr(data, "columns") else []
    return [str(name) for name, dtype in dtypes if str(dtype) == "category"] or None


def convert_to_dense(x: Any) -> Any:
    """Densifies a sparse matrix, and replaces the masked values of a masked array by NaN."""
    if isinstance(x, np.ma.MaskedArray):
        return x.astype(float).filled(np.nan)
    return x.toarray() if hasattr(x, "toarray") else x


def encode_column(name: object, values: Any, repeats: Any = 1) -> Column:
    """Encodes non-numeric `values` as indices into a tuple of their distinct strings."""
    if (
        hasattr(values, "isna")
        and values.dtype.kind not in "Mm"
        and not isinstance(values.dtype, np.dtype)
    ):
        values = values.astype(object).where(~values.isna(), None)
    cells = np.asarray(convert_to_dense(values))
    if cells.dtype.kind == "m":
        cells = cells / np.timedelta64(1, "s")
    if cells.ndim != 1:
        raise ValueError(f"column '{name}' must be one-dimensional; got the shape {cells.shape}")
    is_exact_in_float64 = (
        cells.dtype.kind == "f" or cells.dtype.kind in "iu" and np.all(abs(cells) < 2**53)
    )
    if is_exact_in_float64:
        return str(name), np.repeat(cells.astype(float), repeats), None
    string_indices: dict[str, int] = {}
    strings = (
        "" if cell is None or str(cell) in ("nan", "NaT", "<NA>") else str(cell) for cell in cells
    )
    numbers = np.fromiter(
        (string_indices.setdefault(text, len(string_indices)) for text in strings),
        float,
        len(cells),
    )
    return str(name), np.repeat(numbers, repeats), tuple(string_indices)


def encode_table(data: Data) -> Table:
    if isinstance(data, tuple):
        return data
    if not is_table(data):
        raise TypeError(
            "expected a path, a pandas frame or a mapping of names to columns; "
            f"got {type(data).__name__}"
        )
    return tuple(encode_column(name, values) for name, values in data.items())


def convert_to_blocks(x: Any, is_tabular: bool) -> tuple[Array, ...]:
    """Returns arrays shaped (cases, channels, steps): one, or one per curve of a ragged `x`."""
    is_ragged = isinstance(x, (list, tuple)) or getattr(x, "dtype", None) == object and x.ndim == 1
    if is_ragged and not is_tabular:
        return tuple(
            block
            for curve in x
            for block in convert_to_blocks(
                np.asarray(convert_to_dense(curve), float)[None], is_tabular
            )
        )
    block = np.ascontiguousarray(convert_to_dense(x), float)
    if block.ndim == 2:
        block = block[:, :, None] if is_tabular else block[:, None, :]
    if block.ndim != 3:
        raise ValueError(f"expected an array shaped (cases, channels, steps); got {block.shape}")
    return (block,)


def build_long_table(
    cases: Sequence[Array], names: Iterable[str], id_column: str, **constants: Any
) -> Table:
    """Returns a table with one row per sample. Each of `constants` has one value per case."""
    step_counts = np.concatenate([np.full(len(block), block.shape[2]) for block in cases])
    if not step_counts.all():
        raise ValueError(f"case {step_counts.argmin()} has 0 samples; expected at least 1")
    for name, values in constants.items():
        if len(values) != len(step_counts):
            raise ValueError(
                f"'{name}' has {len(values)} values; expected {len(step_counts)}, one per case"
            )
    samples = np.concatenate(
        [block.transpose(1, 0, 2).reshape(block.shape[1], -1) for block in cases], 1
    )
    constants[id_column] = np.arange(1, len(step_counts) + 1)
    return (
        *(
            (name, np.ascontiguousarray(row), None)
            for name, row in zip(names, samples, strict=True)
        ),
        *(encode_column(name, values, step_counts) for name, values in constants.items()),
    )


def encode_options(options: Mapping[str, Any]) -> OptionPairs:
    """Returns (name, value) pairs. An option that names data, like `stock`, also takes a table."""
    pairs: list[tuple[str, str | Table]] = []
    for key, value in options.items():
        name = key.rstrip("_").replace("_", "-")
        if is_table(value):
            pairs += [(f"the {name}", encode_table(value)), (name, f"the {name}")]
        elif isinstance(value, Iterable) and not isinstance(value, (str, bytes)):
            pairs.append((name, ",".join(map(str, value))))
        elif value is not None and value is not False:
            pairs.append((name, str(value)))
    return tuple(pairs)
