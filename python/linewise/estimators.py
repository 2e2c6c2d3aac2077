"""The five jobs as scikit-learn estimators. Each keeps its fitted `Model` as `model_`."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.exceptions import NotFittedError
from sklearn.utils import assert_all_finite, column_or_1d
from sklearn.utils.multiclass import check_classification_targets

from . import Model, _data, _warn_caller, train
from ._data import Array


def _get_column_names(X: Any) -> list[str] | None:
    """Returns None unless X is a frame or a mapping."""
    if not _data.is_table(X):
        return None
    names = [str(name) for name in getattr(X, "columns", X)]
    if len(set(names)) < len(names):
        duplicates = sorted({name for name in names if names.count(name) > 1})
        raise ValueError(f"X has duplicate column names: {duplicates}")
    return names


def _has_default_names(names: list[str]) -> bool:
    """Tests whether `names` are 0, 1, 2, ..., pandas' default for the columns of an array."""
    return names == [str(index) for index in range(len(names))]


def _convert_to_array(X: Any, dtype: type | None = None) -> Array:
    array: Array = np.asarray(_data.convert_to_dense(X), dtype)
    if array.dtype.kind == "c":
        raise ValueError("Complex data not supported: X must be real")
    return array


def _check_shape(shape: tuple[int, ...]) -> None:
    """The messages have the wording that scikit-learn's checks expect."""
    if len(shape) < 2:
        raise ValueError(f"X has the shape {shape}. Reshape your data to one row for each case")
    if not shape[1]:
        raise ValueError(f"X has 0 feature(s) (shape={shape}) while a minimum of 1 is required.")


class _Estimator(BaseEstimator):
    """`options` holds further options of `linewise train`, such as {"epochs": 30}."""

    _job = ""
    _takes_tables = False
    _min_case_count = 2

    def __init__(
        self,
        method: str = "auto",
        *,
        random_state: int = 1,
        n_jobs: int | None = None,
        options: dict[str, Any] | None = None,
    ) -> None:
        self.method = method
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.options = options

    def _more_tags(self) -> dict[str, Any]:
        """The tags of scikit-learn before 1.6."""
        other_types = ["string"] if self._takes_tables else ["3darray"]
        return {"allow_nan": True, "X_types": ["2darray", "sparse", *other_types]}

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = True
        tags.input_tags.string = self._takes_tables
        tags.input_tags.three_d_array = not self._takes_tables
        return tags

    def _get_model(self) -> Model:
        if "model_" not in vars(self):
            raise NotFittedError(f"this {type(self).__name__} is not fitted yet")
        return self.model_

    def _get_thread_count(self) -> int | None:
        return self.n_jobs if self.n_jobs and self.n_jobs > 0 else None

    def _convert_cases(self, X: Any) -> tuple[Any, tuple[int, ...]]:
        """Returns X as a Model takes it, and its shape: (cases,) for ragged curves."""
        if isinstance(X, (list, tuple)):
            shapes = {np.shape(curve) for curve in X}
            if len(shapes) != 1:
                return X, (len(X),)
            shape = (len(X), *shapes.pop())
            _check_shape(shape)
            return X, shape
        array = _convert_to_array(X)
        if array.dtype == object and array.ndim == 1 and len(array) and np.ndim(array[0]):
            return array, array.shape
        _check_shape(array.shape)
        return array, array.shape

    def _build_table(self, cases: Any, roles: dict[str, Any]) -> tuple[_data.Table, dict[str, Any]]:
        """Returns the data with the columns `roles` added, and the options that name its inputs."""
        blocks = _data.convert_to_blocks(cases, False)
        names = [f"x{i}" for i in range(blocks[0].shape[1])]
        return _data.build_long_table(blocks, names, "id", **roles), {"id": "id", "inputs": names}

    def _begin_fit(self, X: Any) -> Any:
        """Resets the fitted state, records the columns of X, and returns its cases."""
        for name in ("model_", "n_features_in_", "feature_names_in_"):
            self.__dict__.pop(name, None)
        self._column_names = _get_column_names(X)
        cases, shape = self._convert_cases(X)
        if shape[0] < self._min_case_count:
            raise ValueError(f"X has {shape[0]} sample(s); fit needs {self._min_case_count}")
        if len(shape) == 2:
            self.n_features_in_ = shape[1]
        if self._column_names and all(isinstance(name, str) for name in getattr(X, "columns", X)):
            self.feature_names_in_ = np.array(self._column_names, object)
        return cases

    def _select_columns(self, X: Any) -> Any:
        """Returns the columns of a frame in the order of fit."""
        expected, actual = self._column_names, _get_column_names(X)
        if actual is None or _has_default_names(actual) and _has_default_names(expected or []):
            return X
        if expected is None:
            message = "X has column names, but fit had none, so they are read by position"
            _warn_caller(UserWarning(message))
            return X
        labels = dict(zip(actual, getattr(X, "columns", X)))
        missing = [name for name in expected if name not in labels]
        if missing:
            raise ValueError(f"X lacks {len(missing)} of the columns of fit: {missing[:10]}")
        # An extra column of a curve could be a sample, which must not be dropped.
        if len(actual) > len(expected) and not self._takes_tables:
            unexpected = sorted(set(actual) - set(expected))
            raise ValueError(f"X has columns that fit did not have: {unexpected[:10]}")
        if hasattr(X, "columns"):
            return X[[labels[name] for name in expected]]
        return {name: X[labels[name]] for name in expected}

    def _check_feature_count(self, feature_count: int) -> None:
        expected = getattr(self, "n_features_in_", feature_count)
        if feature_count != expected:
            raise ValueError(
                f"X has {feature_count} features, but {type(self).__name__} is expecting "
                f"{expected} features as input"
            )

    def _prepare_cases(self, X: Any) -> Any:
        """Returns X as the fitted model takes it."""
        cases, shape = self._convert_cases(self._select_columns(X))
        is_curve_list = isinstance(cases, (list, tuple))
        if len(shape) == 2 and not is_curve_list:
            self._check_feature_count(shape[1])
        return cases

    def _train_model(self, table: _data.Table, options: dict[str, Any]) -> Self:
        parameter_options = {"method": self.method, "seed": self.random_state}
        options = {
            **parameter_options,
            "threads": self._get_thread_count(),
            **options,
            **(self.options or {}),
        }
        # Only the user's own `inputs` exempts columns from the target leakage check.
        options["generated_inputs"] = "inputs" not in (self.options or {})
        self.model_: Model = train(self._job, table, **options)
        return self

    def _convert_target(self, y: Array) -> Array:
        values = y.astype(float)
        assert_all_finite(values, input_name="y")
        return values

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Fits the model. Cases with the same value in `groups` are always in the same fold."""
        if y is None:
            raise ValueError(
                f"{type(self).__name__} requires y to be passed, but the target y is None"
            )
        cases = self._begin_fit(X)
        used_names = {name.lower() for name in self._column_names or []}
        role_values = {"target": self._convert_target(column_or_1d(y, warn=True)), "group": groups}
        names = {
            role: f"the {role}" if role in used_names else role
            for role in role_values
            if role_values[role] is not None
        }
        table, options = self._build_table(
            cases, {name: np.asarray(role_values[role]) for role, name in names.items()}
        )
        return self._train_model(table, {**options, **names})

    def predict(self, X: Any) -> Array:
        model = self._get_model()
        return model.predict(self._prepare_cases(X), threads=self._get_thread_count())


class _TabularEstimator(_Estimator):
    _takes_tables = True

    def _convert_cases(self, X: Any) -> tuple[Any, tuple[int, ...]]:
        if self._column_names is None:
            cells = _convert_to_array(X, None if hasattr(X, "__array__") else object)
            _check_shape(cells.shape)
            if cells.ndim != 2:
                raise ValueError(f"expected X shaped (cases, inputs); got {cells.shape}")
            if "model_" in vars(self) and cells.dtype.kind == "f":
                return cells, cells.shape
            return {f"x{i}": values for i, values in enumerate(cells.T)}, cells.shape
        if not _data.is_table(X):
            raise ValueError(f"X must be a frame or a mapping, as in fit; got {type(X).__name__}")
        columns = [values for _, values in X.items()]
        shape = (len(columns[0]) if columns else 0, len(columns))
        _check_shape(shape)
        return X, shape

    def _build_table(self, cases: Any, roles: dict[str, Any]) -> tuple[_data.Table, dict[str, Any]]:
        options: dict[str, Any] = (
            {"inputs": list(cases)}
            if self._column_names is None
            else {"categories": _data.find_categorical_columns(cases)}
        )
        return _data.encode_table(cases) + _data.encode_table(roles), options


class _ClassifierBase(ClassifierMixin, _Estimator):
    def _convert_target(self, y: Array) -> Array:
        if any(label is None or label != label for label in y):
            raise ValueError("y contains a missing label (None or NaN); remove those cases")
        if y.dtype.kind == "f":
            assert_all_finite(y, input_name="y")
            check_classification_targets(y)
        self.classes_ = np.unique(y)
        return y.astype(str)

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        super().fit(X, y, groups)
        names = self.classes_.astype(str).tolist()
        if sorted(names) != sorted(self.model_.classes):
            raise ValueError(
                f"the labels {names} of y are normalized to {self.model_.classes}; rename them"
            )
        self._order = [self.model_.classes.index(name) for name in names]
        return self

    def predict_proba(self, X: Any) -> Array:
        model = self._get_model()
        cases = self._prepare_cases(X)
        return model.predict_proba(cases, threads=self._get_thread_count())[:, self._order]

    def predict(self, X: Any) -> Array:
        class_indices = self.predict_proba(X).argmax(1)
        labels: Array = self.classes_[class_indices]
        return labels


class Classifier(_ClassifierBase):
    """Classifies curves. X is (cases, channels, steps), (cases, steps) or a list of curves."""

    _job = "classify"


class Measurer(RegressorMixin, _Estimator):
    """Predicts a value from each curve. X is as for Classifier."""

    _job = "measure"


class Matcher(RegressorMixin, _TabularEstimator):
    """Predicts a size from each row of a table, which may have categories and missing values."""

    _job = "match"


class Retriever(_ClassifierBase, _TabularEstimator):
    """Predicts the class of each row of a table from its nearest cases."""

    _job = "retrieve"


class Forecaster(_Estimator):
    """Forecasts each series' first channel. Set the step count with options={"horizon": N}."""

    _job = "forecast"
    _min_case_count = 1

    def _check_feature_count(self, feature_count: int) -> None:
        """A history may have any length."""

    def fit(self, X: Any, y: Any = None, groups: Any = None) -> Self:
        """Fits the model. Series with the same value in `groups` are always in the same fold."""
        roles = {} if groups is None else {"group": np.asarray(groups)}
        cases = self._begin_fit(X)
        if getattr(self, "n_features_in_", None) == 1:
            raise ValueError("X has 1 feature(s), so each series has one step; transpose it")
        table, options = self._build_table(cases, roles)
        target, *inputs = options["inputs"]
        options = {"id": "id", "target": target, "inputs": inputs or None}
        return self._train_model(table, {**options, **{role: role for role in roles}})
