"""Building firstpass, installing the peers, and saying what they run on."""

import json
import os
import platform
import subprocess
import tomllib
import venv
from pathlib import Path

from .timing import MEMORY

ROOT = Path(__file__).resolve().parents[2]
TARGET = ROOT / "target"


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, cwd=ROOT, stdout=subprocess.PIPE, text=True, check=True).stdout


def build(name: str, *selection: str) -> Path:
    """The release build of the program `name`, which the flags of `selection` choose."""
    flags = ("--release", "--locked", "--message-format=json-render-diagnostics")
    messages = map(json.loads, output_of("cargo", "build", *flags, *selection).splitlines())
    programs = {m["target"]["name"]: m["executable"] for m in messages if m.get("executable")}
    return Path(programs[name])


def install_peers() -> Path:
    """The interpreter of an environment that has the pinned peers."""
    home = TARGET / "peers"
    python = home / "bin" / "python"
    if not python.exists():
        venv.create(home, with_pip=True)
    output_of(python, "-m", "pip", "install", "--requirement", "benches/requirements.txt")
    return python


def hardware() -> str:
    cpuinfo = Path("/proc/cpuinfo")
    lines = cpuinfo.read_text().splitlines() if cpuinfo.exists() else []
    models = (line.partition(":")[2].strip() for line in lines if line.startswith("model name"))
    processor = next(models, platform.machine())
    return f"{processor}, {os.cpu_count()} cores, {MEMORY / 1e9:.0f} GB, {platform.system()}"


def versions(firstpass: Path, python: Path) -> str:
    installed = json.loads(
        output_of(python, "-m", "pip", "list", "--format=json", "--disable-pip-version-check")
    )
    locked = tomllib.loads((ROOT / "Cargo.lock").read_text())["package"]
    peers = [
        f"{package['name']} {package['version']}"
        for package in installed + locked
        if package["name"] in ("scipy", "pandas", "stormpy", "python-flint", "faer")
    ]
    return ", ".join([output_of(firstpass, "--version").strip(), *peers])
