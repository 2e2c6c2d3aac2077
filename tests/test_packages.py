"""Tests each installation method from outside the checkout."""

import os
import shutil
import subprocess
import sys
import unittest
from pathlib import Path

from commands import PROGRAM, CommandTestCase

ROOT, BUILD = Path(__file__).resolve().parent.parent, Path(PROGRAM).parent
EXPECTED_PREDICTIONS = "spindle 1: OK (pass)\nspindle 2: loose (fail)\n"
CMAKE_PROJECT_TEMPLATE = """cmake_minimum_required(VERSION 3.18)
project(plant C)
find_package(Threads)
{}
add_executable(train train.c)
target_link_libraries(train linewise::static m)
add_executable(predict predict.c)
target_link_libraries(predict linewise::linewise Threads::Threads m)
"""
CLASSIFY_COMMANDS = (
    "simulate classify --size 60 -o . && {0} train classify train.csv --id id --target state "
    "-o m.lw && {0} predict m.lw test.csv"
)


class PackageTest(CommandTestCase):
    def setUp(self):
        super().setUp()
        shutil.copytree(ROOT / "examples", self.directory, dirs_exist_ok=True)

    def run_shell(self, script):
        result = subprocess.run(
            ["bash", "-ec", script],
            cwd=self.directory,
            env=os.environ | {"CMAKE_BUILD_TYPE": "Debug"},  # compiles three times as fast
            capture_output=True,
            text=True,
        )
        self.assertEqual(result.returncode, 0, result.stdout + result.stderr)
        return result.stdout

    def build_examples(self, import_commands, options=""):
        self.write_file("CMakeLists.txt", CMAKE_PROJECT_TEMPLATE.format(import_commands))
        self.run_shell(
            f"cmake -S . -B build {options}; cmake --build build -j {os.cpu_count()}; build/train "
            "m.lw"
        )
        self.assertEqual(self.run_shell("build/predict m.lw"), EXPECTED_PREDICTIONS)

    def create_repository(self):
        shutil.copytree(
            ROOT, self.directory / "repository", ignore=shutil.ignore_patterns(".git", "build")
        )
        self.run_shell(
            "cd repository; git init -qb main; git add .; git -c user.name=test "
            "-c user.email=test commit -qm all"
        )
        return f"file://{self.directory}/repository"

    def test_cmake_install_supports_find_package_and_pkg_config(self):
        self.run_shell(f"cmake --install {BUILD} --prefix $PWD/usr")
        self.build_examples("find_package(linewise 0.1 REQUIRED)", "-DCMAKE_PREFIX_PATH=$PWD/usr")
        library_directory = next(self.directory.glob("usr/**/liblinewise.a")).parent
        flags = (
            f"$(PKG_CONFIG_PATH={library_directory}/pkgconfig pkg-config --cflags --libs linewise"
        )
        self.assertEqual(
            self.run_shell(
                f"cc predict.c {flags}) -lm; LD_LIBRARY_PATH={library_directory} ./a.out m.lw"
            ),
            EXPECTED_PREDICTIONS,
        )
        for library, symbols in [("liblinewise.so", "-D"), ("liblinewise.a", "-g")]:
            names = self.run_shell(
                f"nm {symbols} --defined-only -j {library_directory}/{library}"
            ).split()
            self.assertEqual({name[:3] for name in names}, {"lw_"})
        self.assertEqual(
            self.run_shell(
                f"rm {library_directory}/*.so*; cc predict.c {flags} --static); ./a.out m.lw"
            ),
            EXPECTED_PREDICTIONS,
        )

    def test_debian_package_has_program_manual_and_completion(self):
        self.run_shell(
            f"cpack --config {BUILD}/CPackConfig.cmake -B $PWD; dpkg-deb -x linewise_*.deb ."
        )
        dependencies = self.run_shell("dpkg-deb -f linewise_*.deb Depends")
        self.assertIn("libmicrohttpd", dependencies)
        self.assertNotIn("mpi", dependencies)
        self.assertIn(
            "id,prediction", self.run_shell(("{0} " + CLASSIFY_COMMANDS).format("usr/bin/linewise"))
        )
        self.assertIn(r"\-\-max\-escape", self.run_shell("zcat usr/share/man/man1/linewise.1.gz"))
        for partial_command, expected_completion in [
            ("ser", "serve"),
            ("bac", "backup"),
            ("train fo", "forecast"),
            ("serve --wa", "--watch"),
            ("train measure --method pl", "plateau"),
        ]:
            words = ["linewise", *partial_command.split()]
            script = (
                f"COMP_WORDS=({' '.join(words)}) COMP_CWORD={len(words) - 1}; "
                f"_linewise usr/bin/linewise {words[-1]} {words[-2]}"
            )
            self.assertEqual(
                self.run_shell(
                    f". usr/share/bash-completion/completions/linewise; {script}; "
                    "echo ${COMPREPLY[*]}"
                ),
                expected_completion + "\n",
            )

    def test_pip_installs_from_git(self):
        self.run_shell(
            f"{sys.executable} -m venv --system-site-packages env; env/bin/pip install "
            f"--no-index git+{self.create_repository()}; rm -rf repository"
        )
        self.run_command("simulate classify --size 60 -o .")
        code = (
            "import linewise; print(linewise.train('classify', 'train.csv', id='id', "
            "target='state').predict('test.csv'))"
        )
        self.assertIn("'OK'", self.run_shell(f'env/bin/python -c "{code}"'))

    def test_cmake_fetch_content_builds_the_examples(self):
        self.build_examples(
            "include(FetchContent)\nFetchContent_Declare(linewise GIT_REPOSITORY "
            f"{self.create_repository()} GIT_TAG main)\nFetchContent_MakeAvailable(linewise)"
        )


if __name__ == "__main__":
    unittest.main()
