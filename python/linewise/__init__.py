"""Machine learning for the factory floor.

Options have the command line's names, with underscores for dashes. The messages that the command
line prints to standard error go to the logger "linewise". The estimators require scikit-learn.
"""

import json
import logging
import os
import sys
import warnings
from typing import TYPE_CHECKING, Any

import numpy as np

from . import _data, _native
from ._data import Array, Data, Path, Tally

if TYPE_CHECKING:
    from .estimators import Classifier, Forecaster, Matcher, Measurer, Retriever  # noqa: F401

__version__ = _native.version
_ESTIMATORS = ("Classifier", "Forecaster", "Matcher", "Measurer", "Retriever")


class UnsureWarning(UserWarning):
    """`predict` or `predict_proba` returned `count` cases whose verdict is "unsure"."""

    count = 0


# By default Python shows a repeated warning once, which would hide all but the first unsure part.
# The filter is appended, so that the application's own filters take precedence.
warnings.simplefilter("always", UnsureWarning, append=True)


def __getattr__(name: str) -> Any:
    if name not in _ESTIMATORS:
        raise AttributeError(f"module 'linewise' has no attribute '{name}'")
    from . import estimators

    return getattr(estimators, name)


def _log_note(text: bytes) -> None:
    logging.getLogger("linewise").warning("%s", text.decode(errors="replace"))


def _warn_caller(warning: Warning) -> None:
    """Attributes `warning` to the nearest caller outside this package."""
    frame, stack_level = sys._getframe(), 1
    while frame.f_back and frame.f_globals.get("__package__") == __package__:
        frame, stack_level = frame.f_back, stack_level + 1
    warnings.warn(warning, stacklevel=stack_level)


def _report_unsure(unsure: Tally, unpredicted: Tally, case_count: int) -> None:
    count, case_id, note = unsure
    if count:
        warning = UnsureWarning(
            f"{count} of {case_count} cases are unsure and must not be treated as passed; "
            f"Model.answers gives each verdict. The first is case {case_id!r}: {note}"
        )
        warning.count = count
        _warn_caller(warning)
    count, case_id, note = unpredicted
    if count:
        raise ValueError(
            f"case {case_id!r} cannot be predicted: {note} ({count} of {case_count} cases failed)"
        )


def _run_operation(operation: str, model: object, *arguments: Any, **options: Any) -> Any:
    """Each argument is a string, bytes, a path, or a table, which is attached as "the data"."""
    encoded_arguments, tables = [], []
    for argument in arguments:
        if not _data.is_path(argument) and not isinstance(argument, bytes):
            tables.append(("the data", _data.encode_table(argument)))
            argument = "the data"
        encoded_arguments.append(os.fsencode(argument))
    option_pairs = (*tables, *_data.encode_options(options))
    return _native.run_operation(
        operation, model, tuple(encoded_arguments), option_pairs, _log_note
    )


class Model:
    """The result of `train` or `load`. It is immutable, so threads may share it."""

    def __init__(self, handle: object) -> None:
        self._handle = handle
        self.description: dict[str, Any] = json.loads(_run_operation("describe", handle))
        columns = self.description["columns"]
        self.job: str = self.description["job"]
        self.inputs: list[str] = [column["name"] for column in columns["inputs"]]
        self.classes: list[str] = columns["classes"]
        self._labels = np.array(self.classes)
        self._is_tabular = columns["kind"] == "rows"
        self._is_series = columns["kind"] == "series"
        self._output_count: int = len(self.classes) or (
            columns["horizon"] if self._is_series else 1
        )
        self._has_categories = any(column["categories"] for column in columns["inputs"])

    def __repr__(self) -> str:
        return f"<linewise model: {self.job} by {self.description['method']}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return _from_bytes, (_run_operation("to_bytes", self._handle),)

    def predict(self, x: Any, *, threads: int | None = None) -> Array:
        """Returns the prediction of each case; for a forecast, one row of steps per series.

        `x` is shaped (cases, channels, steps), or is a list of (channels, steps) curves; rows of a
        table are (cases, inputs). A frame or a path is read by column name. Cases whose
        verdict is "unsure" are counted in an UnsureWarning. An invalid case also raises
        ValueError; `answers` still returns the predictions of the other cases.
        """
        values = self._predict_values(x, threads)
        if self.classes:
            return self._labels.take(values.argmax(1))
        return values if self._is_series else values.ravel()

    def predict_proba(self, x: Any, *, threads: int | None = None) -> Array:
        """Returns each class's probability, in the order of `classes`."""
        if not self.classes:
            raise ValueError(f"predict_proba requires a model with classes; got a {self.job} model")
        return self._predict_values(x, threads)

    def answers(self, x: Any, **options: Any) -> dict[str, list[Any]]:
        """Returns the columns of `linewise predict`, with intervals, verdicts and notes."""
        x = _data.transpose_records(x) if self._is_tabular else x
        if not _data.is_path(x) and not _data.is_table(x):
            if self._is_tabular:
                cells = np.asarray(x, object if self._has_categories else float)
                x = dict(zip(self.inputs, cells.reshape(len(cells), -1).T, strict=True))
            else:
                x = self._convert_to_table(x, options)
        columns: dict[str, list[Any]] = _run_operation("predict", self._handle, x, **options)
        return columns

    def evaluate(self, data: Data, **options: Any) -> Any:
        """Returns the parsed output of `linewise evaluate --json`."""
        return json.loads(_run_operation("evaluate", self._handle, data, **options))

    def match(self, assemblies: Data, stock: Data, **options: Any) -> Any:
        """Returns the parsed output of `linewise match --json`."""
        return json.loads(_run_operation("match", self._handle, assemblies, stock=stock, **options))

    def retrieve(self, request: dict[str, Any], **options: Any) -> Any:
        """Returns the parsed output of `linewise retrieve --json` for the query `request`."""
        query_terms = [f"{name}={value}" for name, value in request.items() if value is not None]
        return json.loads(_run_operation("retrieve", self._handle, *query_terms, **options))

    def save(self, path: Path) -> None:
        _run_operation("save", self._handle, os.fspath(path))

    def export(self, path: Path, **options: Any) -> None:
        """Writes FILE.onnx, or FILE.c and FILE.h."""
        _run_operation("export", self._handle, os.fspath(path), **options)

    def _convert_to_table(self, x: Any, options: dict[str, Any]) -> _data.Table:
        options["id"] = self.description["columns"]["id"] or "case number"
        cases = _data.convert_to_blocks(x, False)
        table = _data.build_long_table(cases, self.inputs, options["id"])
        time = self.description["columns"]["time"]
        if not time or time in self.inputs:
            return table
        interval = self.description["columns"]["interval"] or 1.0
        return (*table, (time, np.arange(len(table[0][1])) * interval, None))

    def _predict_values(self, x: Any, threads: int | None) -> Array:
        if (
            type(x) is not np.ndarray
            or self._has_categories
            or x.dtype != np.float64
            or x.ndim != 3
            or not x.flags.c_contiguous
        ):
            x = _data.transpose_records(x) if self._is_tabular else x
            if self._has_categories or _data.is_path(x) or _data.is_table(x):
                return self._extract_values(self.answers(x, threads=threads))
            blocks = _data.convert_to_blocks(x, self._is_tabular)
            count = sum(map(len, blocks))
        else:
            blocks, count = (x,), len(x)
        values = np.empty((count, self._output_count))
        if count == 1:
            tallies = _native.predict_case(self._handle, blocks[0], values)
        else:
            tallies = _native.predict_batch(
                self._handle, blocks, values, _data.encode_options({"threads": threads}), _log_note
            )
        if tallies:
            _report_unsure(*tallies, count)
        return values

    def _extract_values(self, columns: dict[str, list[Any]]) -> Array:
        first_rows = range(0, len(columns["id"]), self._output_count if self._is_series else 1)

        def count_cases(column: str, value: object) -> Tally:
            rows = [row for row in first_rows if columns[column][row] == value]
            if not rows:
                return 0, None, ""
            return len(rows), columns["id"][rows[0]], columns["note"][rows[0]]

        _report_unsure(
            count_cases("verdict", "unsure"), count_cases("prediction", None), len(first_rows)
        )
        names = [f"p_{name}" for name in self.classes] or ["prediction"]
        return np.array([columns[name] for name in names]).T.reshape(-1, self._output_count)


def _wrap_loaded_model(handle: object) -> Model:
    message = _native.get_model_warning(handle)
    if message:
        _warn_caller(UserWarning(message))
    return Model(handle)


def _from_bytes(content: bytes) -> Model:
    """Unpickles a model. Existing pickles refer to this function by name."""
    return _wrap_loaded_model(_run_operation("from_bytes", None, content))


def load(path: Path) -> Model:
    """Loads a model file. Issues a UserWarning if its format lacks some input checks."""
    return _wrap_loaded_model(_run_operation("load", None, os.fspath(path)))


def train(job: str, data: Data, **options: Any) -> Model:
    """Trains as `linewise train` does. With `report=PATH` it also writes the HTML report."""
    if _native.job_takes_rows(job):
        options.setdefault("categories", _data.find_categorical_columns(data))
    handle = _run_operation("train", None, job, data, **options)
    if options.get("report"):
        _run_operation("report", handle, report=options["report"])
    return Model(handle)


def rank(data: Data, **options: Any) -> Any:
    """Returns the parsed output of `linewise rank --json`."""
    return json.loads(_run_operation("rank", None, data, **options))
