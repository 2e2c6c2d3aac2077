"""Runs each fuzzer from a seed corpus: run.py BUILD SECONDS [TARGET...]

The corpus and any crashing inputs are written to BUILD/fuzzing.
"""

import io
import json
import os
import subprocess
import sys
import zipfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent))
from test_formats import workbook  # noqa: E402

BUILD, SECONDS = Path(sys.argv[1]).resolve(), sys.argv[2]
ROWS = [["id", "label", "when", "x"], ["a", "OK", "2024-01-02", 1.5], ["a", "OK", "2024-01-03", 2]]


def generate_models(directory):
    for job, options in [
        ("classify", "--size 20 --steps 6 --method lstm --units 2 --epochs 1 --validation 0"),
        ("classify", "--size 20 --steps 6 --method quant --trees 2 --validation 0"),
        ("measure", "--size 20 --steps 4 --filters 1,1,1 --units 1,1 --epochs 1 --validation 0"),
        (
            "forecast",
            "--size 30 --window 2 --units 1,1,1 --epochs 1 --validation 0 "
            "--encoder-layers 1 --decoder-layers 1",
        ),
        ("match", "--size 20 --method gp --inputs housing,cover"),
        ("retrieve", "--size 20"),
    ]:
        subprocess.run(
            [BUILD / "linewise", "demo", job, "-o", directory, *options.split()],
            capture_output=True,
        )
        yield (directory / job / "model.lw").read_bytes()


def generate_seeds(target, directory):
    if target == "model":
        return list(generate_models(directory))
    if target == "workbook":
        styles = '<numFmt numFmtId="164" formatCode="00"/><cellXfs><xf numFmtId="22"/></cellXfs>'
        archive = zipfile.ZipFile(io.BytesIO(workbook({"a": ROWS, "b": [[1]]}, styles)))
        parts = "workbook.xml _rels/workbook.xml.rels styles.xml sharedStrings.xml s0.xml s1.xml"
        return [b"\0".join(archive.read(f"xl/{part}") for part in parts.split())]
    texts = {
        "delimited": [
            'Title\nid;label;x\n;;[Nm]\n"a";OK;1,5\n',
            "1\t2\t3" * 9 + "\n",
            "label,a1,a2\n1,2,3",
        ],
        "json": [
            json.dumps([{"label": 1, "data": {"x": [1, "2,5"]}, "s": [{"y": 1}, {"y": None}]}] * 2)[
                2:
            ]
        ],
        "record": ["\2x\0Nm\0\0\3\2\1y\0\0\0\1\2a\0\0"],
        "ts": ["1,2,?:3,4,5:a\n1:2:b\n"],
    }
    return [text.encode() for text in texts[target]]


def main():
    failed_targets = []
    for target in sys.argv[3:] or "delimited json ts workbook model record".split():
        directory = BUILD / "fuzzing" / target
        (directory / "corpus").mkdir(parents=True, exist_ok=True)
        for index, seed in enumerate(generate_seeds(target, directory)):
            (directory / "corpus" / f"seed{index}").write_bytes(seed)
        limits = [
            f"-max_total_time={SECONDS}",
            "-timeout=10",
            "-malloc_limit_mb=20000",
            "-verbosity=0",
        ]
        command = [
            BUILD / "tests" / "fuzz" / f"fuzz_{target}",
            "corpus",
            "-print_final_stats=1",
            *limits,
        ]
        if subprocess.run(
            command, cwd=directory, env={**os.environ, "OMP_NUM_THREADS": "1"}
        ).returncode:
            failed_targets.append(target)
    sys.exit(f"These fuzz targets failed: {failed_targets}" if failed_targets else 0)


if __name__ == "__main__":
    main()
