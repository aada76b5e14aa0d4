"""Checks that each tested version of the bare package's dependencies has a wheel on Windows and on Macs."""

import os
import subprocess
import tempfile
import tomllib
from pathlib import Path

from packaging.requirements import Requirement

ROOT = Path(__file__).parents[1]
# uv's name, the machine, macOS, and Python.
SYSTEMS = [
    ("x86_64-pc-windows-msvc", "AMD64", 0, "3.13"),
    ("x86_64-apple-darwin", "x86_64", 13, "3.13"),
    ("aarch64-apple-darwin", "arm64", 13, "3.12"),
    ("aarch64-apple-darwin", "arm64", 14, "3.13"),
    ("aarch64-apple-darwin", "arm64", 15, "3.11"),
]


def applying(lines: list[str], environment: dict[str, str]) -> str:
    """uv knows no `platform_release` for another system, so the markers are judged here."""
    needs = [Requirement(line) for line in lines if line and not line.lstrip().startswith("#")]
    kept = [need for need in needs if not need.marker or need.marker.evaluate(environment)]
    return "\n".join(str(need).partition(";")[0] for need in kept)


dependencies = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
for target, machine, macos, python in SYSTEMS:
    environment = {
        "sys_platform": "darwin" if macos else "win32",
        "platform_system": "Darwin" if macos else "Windows",
        "os_name": "posix" if macos else "nt",
        "platform_machine": machine,
        "platform_release": f"{macos + 9}.0.0" if macos else "11",
        "python_version": python,
        "python_full_version": f"{python}.0",
    }
    with tempfile.TemporaryDirectory() as scratch:
        pins = Path(scratch, "pins.txt")
        pins.write_text(applying((ROOT / "constraints.txt").read_text().splitlines(), environment))
        options = f"--quiet --only-binary :all: --python-platform {target} --python-version {python}"
        subprocess.run(
            ["uv", "pip", "compile", "-", "--constraints", pins, *options.split()],
            input=applying(dependencies, environment).encode(),
            env=os.environ | {"MACOSX_DEPLOYMENT_TARGET": f"{macos or 13}.0"},
            stdout=subprocess.DEVNULL,
            check=True,
        )
    print(f"Wheels suffice on {target}{f' {macos}' if macos else ''}, Python {python}")
