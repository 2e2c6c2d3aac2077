"""The HTML reports, in headless Chromium. Their security policy makes any request an error."""

import html
import re
import subprocess
import unittest

from commands import BROWSER, CommandTestCase, build_long_table, generate_screws

MARKUP_PAYLOAD = "</script><img src=x onerror=alert(1)>螺丝"


class HtmlReportTest(CommandTestCase):
    def render_report(self, name):
        """Returns the rendered <main> element of the file `name`, as HTML and as text."""
        result = subprocess.run(
            [
                *BROWSER,
                f"--user-data-dir={self.directory}/browser",
                "--enable-logging=stderr",
                "--dump-dom",
                (self.directory / name).as_uri(),
            ],
            capture_output=True,
            encoding="utf-8",
        )
        self.assertEqual([line for line in result.stderr.splitlines() if "CONSOLE" in line], [])
        page = re.search("<main.*?</main>", result.stdout, re.S)[0]
        self.assertEqual(page.count("<canvas"), len(re.findall('<canvas[^>]* width="[1-9]', page)))
        text = html.unescape(re.sub("<[^>]*>", " ", page))
        self.assertNotRegex(text, r"\b(undefined|NaN|null|false)\b(?! reject| alarm)")
        return page, text

    def test_classification_report_shows_metrics_and_escapes_markup(self):
        curves = [
            (MARKUP_PAYLOAD + name, MARKUP_PAYLOAD if state == "loose" else state, rows)
            for name, state, rows in generate_screws(60, 1)
        ]
        curves[0] = (curves[0][0], "tight", curves[0][2])
        model = self.run_json_command(*self.build_train_arguments(curves, "--learning-curve"))
        page, text = self.render_report("model.html")
        self.assertNotIn("<img src", re.sub('aria-label="[^"]*"', "", page))
        for expected_text in (
            MARKUP_PAYLOAD,
            f"{model['validation']['error']:.1%}",
            "label tight, predicted OK",
            "Learning curve",
            "linewise train classify train.csv",
        ):
            self.assertIn(expected_text, text)
        self.write_file("new.csv", build_long_table(generate_screws(9, 2, ["OK", "tight"])))
        self.run_command("predict model.lw new.csv --report p.html")
        self.assertIn("has 9 examples", self.render_report("p.html")[1])
        self.assert_command_fails(
            "predict model.lw new.csv --report new.csv",
            error_pattern="would overwrite",
            exit_code=2,
        )

    def test_regression_reports_show_metrics(self):
        for job, options, expected_text in [
            ("measure", "--size 60 --method ridge --tolerance 1", "Cgk"),
            (
                "forecast",
                "--size 200 --method attention-gru --epochs 1 --window 8",
                "Temporal attention",
            ),
            ("match", "--size 100", "Relative errors"),
        ]:
            with self.subTest(job):
                self.run_command(f"demo {job} -o . {options}")
                validation_metrics = self.run_json_command(f"inspect {job}/model.lw")["validation"]
                test_metrics = self.run_json_command(f"evaluate {job}/model.lw {job}/test.csv")
                for name, metrics in (("model", validation_metrics), ("test", test_metrics)):
                    text = self.render_report(f"{job}/{name}.html")[1]
                    self.assertIn(expected_text, text)
                    actual = re.search(r"([-+e.\d]+) +maximum absolute error", text)[1]
                    self.assertAlmostEqual(float(actual) / metrics["largest"], 1, 2)
        self.assertIn("expected to fit the first time", self.render_report("match/use.html")[1])
        top_column = self.run_json_command("rank match/train.csv --target shim --report r.html")[
            "columns"
        ][0]["name"]
        self.assertIn(f"“{top_column}” has the highest", self.render_report("r.html")[1])

    def test_retrieval_reports_show_cases(self):
        self.run_command("demo retrieve -o .")
        self.assertIn("Effect size of each attribute", self.render_report("retrieve/model.html")[1])
        actual = self.run_json_command(
            "retrieve retrieve/model.lw mass=30000 duty=rock --report r.html"
        )
        self.assertRegex(
            self.render_report("r.html")[1],
            f"nearest case is {actual['cases'][0]['id']}(.|\n)*gooseneck",
        )


if __name__ == "__main__":
    unittest.main()
