"""scripts/check_dependencies.py, on a small project with and without cycles."""

import json
import subprocess
import sys
import unittest
from pathlib import Path

from commands import CommandTestCase

SCRIPT = Path(__file__).resolve().parent.parent / "scripts/check_dependencies.py"


class DependencyCheck(CommandTestCase):
    def check_project(self, calls):
        """`calls` maps each source, such as "one/a", to the stem of the source that it calls."""
        commands = []
        for name, callee in calls.items():
            stem = Path(name).name
            body = f"void {callee}(void); {callee}();" if callee else ""
            source = self.directory / self.write_file(f"src/{name}.c", f"void {stem}() {{{body}}}")
            command = f"cc -o {stem}.o -c {source}"
            subprocess.run(command.split(), cwd=self.directory, check=True)
            commands.append({"file": str(source), "command": command, "directory": "."})
        self.write_file("compile_commands.json", json.dumps(commands))
        result = subprocess.run(
            [sys.executable, "-B", SCRIPT, "."], cwd=self.directory, capture_output=True, text=True
        )
        return result.returncode, result.stdout

    def test_no_cycle(self):
        self.assertEqual(self.check_project({"one/a": "b", "one/b": "c", "two/c": None}), (0, ""))

    def test_a_cycle_between_object_files(self):
        self.assertEqual(
            self.check_project({"one/a": "b", "one/b": "a"}),
            (1, "dependency cycle: src/one/a.c -> src/one/b.c -> src/one/a.c\n"),
        )

    def test_a_cycle_between_modules(self):
        self.assertEqual(
            self.check_project({"one/a": "c", "one/b": None, "two/c": "b"}),
            (1, "dependency cycle: one -> two -> one\n"),
        )


if __name__ == "__main__":
    unittest.main()
