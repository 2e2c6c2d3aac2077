"""Tests the Python package against the command line and scikit-learn's tools."""

import multiprocessing
import os
import pickle
import signal
import subprocess
import sys
import threading
import unittest
import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas
from numpy.testing import assert_allclose
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

import linewise
from commands import CommandTestCase, generate_screws, skip_if_sanitized

JOBS = {
    "classify": dict(target="state", method="limits"),
    "measure": dict(target="mass", method="plateau"),
    "forecast": dict(target="roundness", time="step", horizon=3, method="arx"),
    "match": dict(target="shim", method="ridge"),
    "retrieve": dict(inputs="mass,capacity,duty"),
}

VERSION_1_MODEL = Path(__file__).with_name("compatibility") / "1" / "classify.lw"
REGRESSORS = (linewise.Matcher, linewise.Measurer)
# The checks of scikit-learn that must fail, each with the expected error message.
SHORT_SERIES = "a series needs at least"  # the check's series have 2 steps
EXPECTED_CHECK_FAILURES = {
    # The check sets to NaN 1 of a curve's 3 samples, and such a gap is too long to interpolate.
    "Classifier": {"check_estimators_pickle": "cannot be predicted"},
    "Measurer": {"check_estimators_pickle": "cannot be predicted"},
    "Matcher": {},
    # The check uses the first column of X as y.
    "Retriever": {"check_estimators_dtypes": "target leakage"},
    "Forecaster": {
        "check_estimators_pickle": "cannot be predicted",
        "check_estimators_fit_returns_self": SHORT_SERIES,
        "check_estimators_overwrite_params": SHORT_SERIES,
        "check_fit_idempotent": SHORT_SERIES,
        "check_fit_check_is_fitted": SHORT_SERIES,
        "check_n_features_in": SHORT_SERIES,
        # It expects one value for each series, but a forecast is a row of steps.
        "check_estimator_sparse_data": "sparse data",
    },
}


def generate_curves(count, seed):
    screws = generate_screws(count, seed)
    return [np.array(rows).T for _, _, rows in screws], np.array([state for _, state, _ in screws])


def generate_table(count):
    rng = np.random.default_rng(0)
    frame = pandas.DataFrame(
        {
            "a": rng.normal(size=count),
            "target": rng.normal(size=count),
            "kind": rng.choice(["x", "钢"], count),
        }
    )
    return frame, 2 * frame["a"] + frame["target"] + 3 * (frame["kind"] == "x")


def fit_and_predict_on_two_threads():
    x, y = generate_curves(30, 1)
    return linewise.Classifier("quant", n_jobs=2).fit(x, y).predict_proba(x)


class ModelTest(CommandTestCase):
    def test_frames_and_arrays_match_the_command_line(self):
        for job, options in JOBS.items():
            self.run_command(f"simulate {job} -o .")
            self.run_command(
                f"train {job} train.csv -o cli.lw --id id "
                + " ".join(f"--{k} {v}" for k, v in options.items())
            )
            training_data, test = (
                pandas.read_csv(
                    self.directory / name, dtype={"code": str}, float_precision="round_trip"
                )
                for name in ("train.csv", "test.csv")
            )
            linewise.train(job, training_data, id="id", **options).save(
                self.directory / "python.lw"
            )
            rows = self.run_csv_command("predict cli.lw test.csv")
            self.assertEqual(self.run_csv_command("predict python.lw test.csv"), rows)
            model = pickle.loads(pickle.dumps(linewise.load(self.directory / "cli.lw")))
            cases = [part[model.inputs].to_numpy().T for _, part in test.groupby("id", sort=False)]
            cases = test[model.inputs].to_numpy() if job in ("match", "retrieve") else cases
            expected = [
                row["prediction"] if model.classes else float(row["prediction"]) for row in rows
            ]
            assert_matches = (
                np.testing.assert_array_equal
                if model.classes
                else lambda a, b: assert_allclose(a, b, 1e-5)
            )
            for x in (self.directory / "test.csv", test, cases):
                assert_matches(model.predict(x).ravel(), expected)
                self.assertEqual(
                    [verdict or "" for verdict in model.answers(x)["verdict"]],
                    [row["verdict"] for row in rows],
                )
            assert_matches(
                model.predict(np.array(cases[:1])).ravel(),
                expected[: 3 if job == "forecast" else 1],
            )
        self.assertEqual(
            model.retrieve({"mass": 30000}, top=2),
            self.run_json_command("retrieve cli.lw mass=30000 --top 2"),
        )

    def test_only_a_version_1_model_warns_when_loaded_or_unpickled(self):
        with self.assertWarnsRegex(UserWarning, "version 1") as context:
            model = linewise.load(VERSION_1_MODEL)
        self.assertEqual(context.filename, __file__)
        self.assertWarnsRegex(UserWarning, "version 1", pickle.loads, pickle.dumps(model))
        model = linewise.Classifier("lda").fit(*generate_curves(30, 1)).model_
        model.save(self.directory / "model.lw")
        with warnings.catch_warnings():
            warnings.simplefilter("error")
            pickle.loads(pickle.dumps(linewise.load(self.directory / "model.lw")))

    def test_match_rank_and_evaluate(self):
        frame, frame["size"] = generate_table(80)
        frame.loc[3, "a"] = None
        frame = frame.convert_dtypes()
        model = linewise.train(
            "match", frame, target="size", method="ridge", report=self.directory / "r.html"
        )
        self.assertLess(model.evaluate(frame[4:])["rmse"], 0.1)
        assignments = model.match(frame[:2], {"size": frame["size"][::-1]}, tolerance=0.5)["picks"]
        assert_allclose(
            [assignment["size"] for assignment in assignments],
            frame["size"][:2].astype(float),
            atol=0.2,
        )
        self.assertEqual(len(linewise.rank(frame, target="size")["columns"]), 3)
        self.assertIn("Training report", (self.directory / "r.html").read_text())

    def test_invalid_arguments_raise_errors(self):
        x, y = generate_curves(30, 1)
        model = linewise.Classifier("lda").fit(x, y).model_
        empty = np.full((2, 40), np.nan)
        for cases_argument, error_pattern in [
            (np.zeros((1, 3, 9)), "2 inputs"),
            (np.zeros((2, 1, 9)), "2 inputs"),
            (np.zeros(9), "shaped"),
            ([empty], "no values"),
            ([x[0], empty], "case 1 cannot"),
            (np.zeros((1, 2, 0)), "0 samples"),
            ({"x0": [1.0]}, "no column"),
        ]:
            self.assertRaisesRegex(ValueError, error_pattern, model.predict, cases_argument)
        self.assertEqual(model.answers([x[0], empty])["prediction"], ["OK", None])
        self.assertEqual(model.predict(np.zeros((0, 2, 9))).shape, (0,))
        self.assertRaises(OSError, linewise.load, self.directory / "none.lw")
        self.assertRaisesRegex(
            ValueError,
            "unknown option 'colour'",
            linewise.train,
            "match",
            generate_table(9)[0],
            colour=1,
        )
        self.assertRaisesRegex(
            ValueError, "differs in length", linewise.train, "match", {"a": [1, 2], "b": [1]}
        )
        self.assertRaises(NotFittedError, linewise.Classifier().predict, x)

    def test_options_that_have_no_effect_are_rejected(self):
        frame, frame["size"] = generate_table(30)
        model = linewise.train("match", frame, target="size", method="ridge")
        for function, options, message in [
            (model.answers, {"limit": 1}, "--limit does not apply to the job match"),
            (model.evaluate, {"rate_limit": 1}, "--rate-limit does not apply to the job match"),
            (model.answers, {"coverage": 0.99}, "--coverage is not an option of predict"),
            (linewise.rank, {"target": "size", "horizon": 2}, "--horizon is not an option of rank"),
        ]:
            self.assertRaisesRegex(ValueError, message, function, frame, **options)
        matcher = linewise.Matcher(options={"epochs": 3})
        self.assertRaisesRegex(
            ValueError, "--epochs does not apply", matcher.fit, *generate_table(30)
        )

    def test_a_forked_child_trains_after_its_parent_has_used_threads(self):
        expected = fit_and_predict_on_two_threads()
        with multiprocessing.get_context("fork").Pool(1) as pool:
            actual = pool.apply_async(fit_and_predict_on_two_threads).get(timeout=60)
        np.testing.assert_array_equal(actual, expected)
        np.testing.assert_array_equal(fit_and_predict_on_two_threads(), expected)

    def test_threads_share_a_model(self):
        x, y = generate_curves(60, 1)
        model = linewise.Classifier("minirocket").fit(x, y).model_
        with ThreadPoolExecutor(8) as pool:
            single_probabilities = np.concatenate(
                list(pool.map(lambda curve: model.predict_proba([curve]), x * 5))
            )
        np.testing.assert_array_equal(single_probabilities, model.predict_proba(x * 5))

    def test_sigint_cancels_training(self):
        unbounded_classifier = linewise.Classifier(
            "lstm", options={"epochs": 100000, "validation": 0}
        )
        signal.signal(signal.SIGINT, signal.default_int_handler)
        threading.Timer(0.5, os.kill, [os.getpid(), signal.SIGINT]).start()
        self.assertRaises(KeyboardInterrupt, unbounded_classifier.fit, *generate_curves(30, 1))


class EstimatorTest(unittest.TestCase):
    def test_estimators_fit_curves(self):
        x, y = generate_curves(60, 1)
        self.assertGreater(cross_val_score(linewise.Classifier("lda"), x, y, cv=3).min(), 0.9)
        ends = np.array([curve[:, -30:] for curve in x], np.float32)
        numbers = np.array([{"OK": 10, "loose": 2, "tight": -1}[state] for state in y])
        fitted = linewise.Classifier("lda").fit(ends[:, 0], numbers, groups=np.arange(60) // 6)
        np.testing.assert_array_equal(
            fitted.classes_[fitted.predict_proba(ends[:, 0]).argmax(1)], numbers
        )
        search = GridSearchCV(
            linewise.Measurer(), {"method": ["ridge", "quant"]}, cv=2, error_score="raise"
        )
        self.assertGreater(search.fit(ends, ends[:, 0, -3:].sum(1)).best_score_, 0.95)
        self.assertRaisesRegex(
            ValueError, "rename", linewise.Classifier("lda").fit, x, ["a", "A", "b"] * 20
        )

    def test_target_leakage_is_rejected_unless_the_user_selects_the_inputs(self):
        signal_values = np.random.default_rng(0).normal(size=(60, 20))
        flags = np.arange(60) % 2
        y = np.where(flags, "bad", "OK")
        curves = np.stack([signal_values, np.repeat(flags[:, None], 20, 1)], 1)
        for estimator, x in [
            (linewise.Classifier("lda"), curves),
            (linewise.Retriever(), curves[:, :, 0]),
        ]:
            with self.subTest(estimator=estimator):
                self.assertRaisesRegex(ValueError, "'x1'", estimator.fit, x, y)
                estimator.set_params(options={"inputs": ["x0", "x1"]})
                self.assertEqual(estimator.fit(x, y).model_.inputs, ["x0", "x1"])

    def test_estimators_fit_tables(self):
        frame, y = generate_table(120)
        self.assertGreater(cross_val_score(linewise.Matcher("ridge"), frame, y, cv=3).min(), 0.99)
        self.assertGreater(
            cross_val_score(linewise.Matcher("ridge"), frame.to_numpy(), y, cv=3).min(), 0.99
        )
        pipeline = make_pipeline(StandardScaler(), linewise.Retriever())
        self.assertGreater(
            cross_val_score(pipeline, frame[["a", "target"]], frame["a"] > 0, cv=3, n_jobs=2).min(),
            0.85,
        )

    def test_forecaster_fits_series(self):
        series = np.sin(np.arange(303) / 5) + np.random.default_rng(0).normal(0, 0.001, 303)
        fitted = linewise.Forecaster("arx", options={"horizon": 3}).fit([series[:300]])
        assert_allclose(fitted.predict([series[:300]]), [series[300:]], atol=0.02)
        grouped = linewise.Forecaster("arx").fit(series[:300].reshape(6, 50), groups=[1, 2, 3] * 2)
        self.assertEqual(grouped.model_.description["columns"]["group"], "group")


class EstimatorCheckTest(unittest.TestCase):
    @skip_if_sanitized
    def test_check_estimator(self):
        for name, expected_failures in EXPECTED_CHECK_FAILURES.items():
            checks = list(check_estimator(getattr(linewise, name)(n_jobs=1), generate_only=True))
            self.assertGreater(len(checks), 20)
            for estimator, check in checks:
                message = expected_failures.get(check.func.__name__)
                with self.subTest(name, check=check.func.__name__), warnings.catch_warnings():
                    warnings.simplefilter("ignore", linewise.UnsureWarning)
                    if message:
                        self.assertRaisesRegex(Exception, message, check, estimator)
                    else:
                        check(estimator)


class ColumnNameTest(unittest.TestCase):
    def test_columns_are_found_by_name_or_rejected(self):
        values = np.random.default_rng(0).normal(size=(60, 12))
        y = values @ np.arange(12)
        for labels in ([f"t{i}" for i in range(12)], range(12)):
            frame = pandas.DataFrame(values, columns=labels)
            for estimator, target in [
                (linewise.Classifier("lda"), y > 0),
                (linewise.Measurer("ridge"), y),
                (linewise.Matcher("ridge"), y),
                (linewise.Retriever(), y > 0),
                (linewise.Forecaster("arx"), None),
            ]:
                with self.subTest(estimator=estimator, labels=labels):
                    expected = estimator.fit(frame, target).predict(frame)
                    np.testing.assert_array_equal(estimator.predict(frame.iloc[:, ::-1]), expected)
                    for columns, message in [(range(1, 12), "lacks 1 of"), ([0, 0], "duplicate")]:
                        self.assertRaisesRegex(
                            ValueError, message, estimator.predict, frame.iloc[:, list(columns)]
                        )

    def test_extra_columns_are_ignored_in_tables_and_rejected_in_curves(self):
        frame, y = generate_table(40)
        frame = frame[["a", "target"]]
        matcher, measurer = (job("ridge").fit(frame, y) for job in REGRESSORS)
        self.assertEqual(list(matcher.feature_names_in_), ["a", "target"])
        assert_allclose(matcher.predict(frame.assign(b=1)), matcher.predict(frame))
        self.assertRaisesRegex(ValueError, r"not have: \['b", measurer.predict, frame.assign(b=1))
        self.assertRaisesRegex(ValueError, "expecting 2", measurer.predict, np.ones((4, 3)))

    def test_named_rows_are_read_by_name(self):
        frame, y = generate_table(40)
        frame = frame[["a", "target"]]
        model = linewise.Matcher("ridge").fit(frame, y).model_
        rows = [frame.iloc[0][::-1], frame.iloc[1].to_dict()]
        assert_allclose(model.predict(rows), model.predict(frame[:2]))

    def test_column_names_unseen_in_fit_issue_a_warning(self):
        frame, y = generate_table(40)
        frame = frame[["a", "target"]]
        for job in REGRESSORS:
            estimator = job("ridge").fit(frame.to_numpy(), y)
            self.assertWarnsRegex(UserWarning, "by position", estimator.predict, frame)


class UnsureCaseTest(unittest.TestCase):
    def count_unsure(self, predict, x):
        with warnings.catch_warnings(record=True) as caught:
            predict(x)
        for warning in caught:
            self.assertEqual(
                (warning.category, warning.filename), (linewise.UnsureWarning, __file__)
            )
        return [warning.message.count for warning in caught]

    def test_every_prediction_path_counts_unsure_verdicts(self):
        rng = np.random.default_rng(0)
        x = rng.normal(size=(80, 1, 20))
        y = x.sum((1, 2))
        x[y > 0] += 3
        for estimator, training_data, target in [
            (linewise.Classifier("lda"), x, np.where(y > 0, "bad", "OK")),
            (linewise.Measurer("ridge"), x, y),
            (linewise.Forecaster("arx", options={"horizon": 3}), x, None),
            (linewise.Matcher("ridge"), x[:, 0, :3], y),
            (linewise.Retriever(), x[:, 0, :3], y > 0),
        ]:
            with self.subTest(estimator=estimator):
                model = estimator.fit(training_data, target).model_
                verdicts = model.answers(training_data)["verdict"]
                verdicts = verdicts[:: len(verdicts) // len(training_data)]
                cases = training_data[[verdict != "unsure" for verdict in verdicts]][:5]
                self.assertEqual(self.count_unsure(estimator.predict, cases), [])
                cases[1:] *= 1000
                verdicts = model.answers(cases)["verdict"]
                verdicts = verdicts[:: len(verdicts) // len(cases)]
                if cases.ndim == 3:
                    frame = pandas.DataFrame({"id": np.arange(100) // 20, "x0": cases.ravel()})
                else:
                    frame = pandas.DataFrame(cases, columns=model.inputs)
                calls = [(estimator.predict, cases), (model.predict, list(cases))]
                calls += [(model.predict, frame)]
                calls += [(estimator.predict_proba, cases)] if model.classes else []
                for predict, cases_argument in calls:
                    self.assertEqual(
                        self.count_unsure(predict, cases_argument), [verdicts.count("unsure")]
                    )
                case = cases[verdicts.index("unsure")][None]
                self.assertEqual(self.count_unsure(model.predict, case), [1])

    def test_a_case_that_cannot_be_predicted_is_counted_and_raises(self):
        x, y = generate_curves(30, 1)
        classifier = linewise.Classifier("lda").fit(x, y)
        with self.assertWarnsRegex(linewise.UnsureWarning, "2 of 2 cases"):
            with self.assertRaisesRegex(ValueError, "2 of 2 cases"):
                classifier.predict(np.full((2, 2, 40), np.nan))

    def test_a_repeated_warning_is_shown_every_time(self):
        script = """
import linewise
matcher = linewise.Matcher("ridge").fit([[i] for i in range(30)], range(30))
for _ in range(3):
    matcher.predict([[1e6]])
"""
        result = subprocess.run([sys.executable, "-Bc", script], capture_output=True, text=True)
        self.assertEqual(result.stderr.count("UnsureWarning: 1 of 1"), 3, result.stderr)


class InputConversionTest(unittest.TestCase):
    def test_category_dtype_makes_a_numeric_column_categorical(self):
        tools = np.arange(90) % 3 + 1
        X = pandas.DataFrame({"tool": pandas.Categorical(tools), "gap": np.sin(np.arange(90))})
        y = X["gap"] + 5 * (tools == 2)
        self.assertGreater(linewise.Matcher("ridge").fit(X, y).score(X, y), 0.999)
        model = linewise.train("match", X.assign(y=y), target="y", inputs=X.columns, method="ridge")
        assert_allclose(model.predict(X).ravel(), y, atol=0.01)

    def test_masked_and_big_endian_arrays_are_converted(self):
        X = np.random.default_rng(0).normal(size=(40, 1, 20))
        fitted = linewise.Measurer("ridge").fit(X, X.mean((1, 2)))
        assert_allclose(fitted.predict(X.astype(">f8")), fitted.predict(X))
        X[:, :, 5] = 9999
        masked = fitted.predict(np.ma.masked_equal(X, 9999))
        assert_allclose(masked, fitted.predict(np.where(X == 9999, np.nan, X)))


if __name__ == "__main__":
    unittest.main()
