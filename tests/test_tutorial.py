"""Runs the commands of docs/tutorial.md, and checks the links of all the documentation."""

import os
import re
import signal
import socket
import subprocess
import tempfile
import unittest
from pathlib import Path

from commands import PROGRAM

ROOT = Path(__file__).resolve().parent.parent


def find_free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def list_anchors(path):
    headings = re.findall(r"^#+ (.*)", path.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


class Documentation(unittest.TestCase):
    def test_the_tutorial_ends_with_two_stored_verdicts(self):
        blocks = re.findall(r"```sh\n(.*?)```", (ROOT / "docs/tutorial.md").read_text(), re.DOTALL)
        script = "".join(blocks).replace("8642", str(find_free_port()))
        search_path = f"{Path(PROGRAM).parent}:{os.environ['PATH']}"
        with tempfile.TemporaryDirectory() as directory, subprocess.Popen(
            ["bash", "-e", "-c", script],
            cwd=directory,
            env=os.environ | {"PATH": search_path, "no_proxy": "localhost"},
            stdout=subprocess.PIPE,
            text=True,
            start_new_session=True,
        ) as shell:
            try:
                output = shell.communicate(timeout=300)[0]
            except subprocess.TimeoutExpired:
                os.killpg(shell.pid, signal.SIGKILL)
                raise
        self.assertEqual(shell.returncode, 0, output)
        for part_id in ("A-1017", "A-1018"):
            self.assertRegex(output, rf'"id": ?"{part_id}".*"verdict": ?"fail"')
            self.assertRegex(output, rf",{part_id},.*not-driven-in.*fail")

    def test_every_relative_link_has_its_target(self):
        for page in (*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")):
            for name, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", page.read_text()):
                target = page.parent / name if name else page
                with self.subTest(page=page.name, link=f"{name}#{anchor}"):
                    self.assertTrue(target.exists())
                    if anchor:
                        self.assertIn(anchor, list_anchors(target))


if __name__ == "__main__":
    unittest.main()
