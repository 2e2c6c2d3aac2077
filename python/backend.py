"""Builds the wheel with CMake (PEP 517). It has no dependencies, so it works offline."""

import base64
import hashlib
import os
import re
import subprocess
import sysconfig
import tarfile
import tempfile
import tomllib
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
VERSION = re.findall(r"linewise VERSION (\S+)", (ROOT / "CMakeLists.txt").read_text())[0]
NAME = f"linewise-{VERSION}"


def build_metadata() -> bytes:
    lines = [
        "Metadata-Version: 2.1",
        "Name: linewise",
        f"Version: {VERSION}",
        "License: MIT",
        f"Summary: {PROJECT['description']}",
        f"Requires-Python: {PROJECT['requires-python']}",
    ]
    lines += [f"Requires-Dist: {name}" for name in PROJECT["dependencies"]]
    for extra, names in PROJECT["optional-dependencies"].items():
        lines += [
            f"Provides-Extra: {extra}",
            *(f"Requires-Dist: {name}; extra == '{extra}'" for name in names),
        ]
    return "\n".join([*lines, ""]).encode()


def build_extension() -> bytes:
    with tempfile.TemporaryDirectory() as build_directory:
        headers = f"-DLINEWISE_PYTHON_HEADERS={sysconfig.get_path('include')}"
        subprocess.run(
            ["cmake", "-S", ROOT, "-B", build_directory, "-DLINEWISE_PROGRAM=OFF", headers],
            check=True,
        )
        subprocess.run(
            ["cmake", "--build", build_directory, "-t", "native", "-j", str(os.cpu_count())],
            check=True,
        )
        return Path(build_directory, "python/linewise/_native.abi3.so").read_bytes()


def build_wheel(
    wheel_directory: str, config_settings: object = None, metadata_directory: object = None
) -> str:
    tag = "cp311-abi3-" + re.sub(r"\W", "_", sysconfig.get_platform())
    files = {
        f"linewise/{path.name}": path.read_bytes()
        for path in sorted((ROOT / "python/linewise").glob("*.*"))
    }
    files["linewise/_native.abi3.so"] = build_extension()
    info_directory = f"{NAME}.dist-info"
    files[f"{info_directory}/METADATA"] = build_metadata()
    files[f"{info_directory}/LICENSE"] = (ROOT / "LICENSE").read_bytes()
    files[
        f"{info_directory}/WHEEL"
    ] = f"Wheel-Version: 1.0\nRoot-Is-Purelib: false\nTag: {tag}\n".encode()
    record = f"{info_directory}/RECORD,,\n"
    with zipfile.ZipFile(
        Path(wheel_directory, f"{NAME}-{tag}.whl"), "w", zipfile.ZIP_DEFLATED
    ) as wheel:
        for name, content in files.items():
            digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).decode().rstrip("=")
            record += f"{name},sha256={digest},{len(content)}\n"
            wheel.writestr(name, content)
        wheel.writestr(f"{info_directory}/RECORD", record)
    return f"{NAME}-{tag}.whl"


def build_sdist(sdist_directory: str, config_settings: object = None) -> str:
    metadata_path = Path(sdist_directory, "PKG-INFO")
    metadata_path.write_bytes(build_metadata())
    source_names = (
        "CMakeLists.txt LICENSE README.md cmake include packaging pyproject.toml python src web"
    )
    with tarfile.open(Path(sdist_directory, f"{NAME}.tar.gz"), "w:gz") as archive:
        for path in [metadata_path, *(ROOT / name for name in source_names.split())]:
            archive.add(path, f"{NAME}/{path.name}")
    metadata_path.unlink()
    return f"{NAME}.tar.gz"


if __name__ == "__main__":
    print(build_wheel("."))
