"""An arm64 Python with the product's libraries, unpacked into a folder. The host is not changed."""

import compileall
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

DEBIAN_PACKAGES = ("python3-minimal", "libpython3-stdlib", "libstdc++6")
WHEELS = ("llvmlite", "msgspec", "numba", "numpy", "opencv-python-headless")
PLATFORMS = ("manylinux2014_aarch64", "manylinux_2_28_aarch64")


def unpack_python(root: Path) -> None:
    """apt resolves the packages for arm64 in a state folder of its own."""
    apt = root / "apt"
    for name in ("lists", "archives"):
        (apt / name / "partial").mkdir(parents=True, exist_ok=True)
    (apt / "status").touch()
    options = {
        "APT::Architecture": "arm64",
        "APT::Architectures": "arm64",
        "Dir::State": apt,
        "Dir::State::status": apt / "status",
        "Dir::Cache": apt,
        "Acquire::Languages": "none",
    }
    command = ["apt-get", "-qq", *(f"-o{name}={value}" for name, value in options.items())]
    subprocess.run([*command, "update"], check=True)
    download = ["install", "--download-only", "--no-install-recommends", *DEBIAN_PACKAGES]
    subprocess.run([*command, *download], check=True)
    (root / "usr/lib").mkdir(parents=True, exist_ok=True)
    for package in (apt / "archives").glob("*.deb"):
        subprocess.run(["dpkg-deb", "--extract", package, root], check=True)
    if not (root / "lib").exists():  # Since Debian 13 everything is under /usr.
        (root / "lib").symlink_to("usr/lib")
    # Byte code is the same on every processor, and slow to make under emulation.
    compileall.compile_dir(root / "usr/lib" / _python_name(root), quiet=2)


def unpack_wheels(root: Path, pins: list[str]) -> None:
    subprocess.run(
        [
            *(sys.executable, "-m", "pip", "install", "--quiet", "--upgrade", "--no-deps"),
            *("--target", root / "wheels", "--only-binary=:all:"),
            *("--python-version", _python_name(root).removeprefix("python")),
            *(f"--platform={platform}" for platform in PLATFORMS),
            *pins,
        ],
        check=True,
    )


def arm_python(root: Path, cpu: str) -> list[str]:
    """The command that starts it. Its libraries are the versions that this Python has."""
    pins, made = [f"{name}=={version(name)}" for name in WHEELS], root / "pins.txt"
    if not made.exists() or made.read_text().split() != pins:
        unpack_python(root)
        unpack_wheels(root, pins)
        made.write_text("\n".join(pins))
    environment = {
        "PYTHONPATH": root / "wheels",
        # LLVM would read the host's /proc/cpuinfo. These are the features that a Pi 4 lists.
        "NUMBA_CPU_NAME": cpu,
        "NUMBA_CPU_FEATURES": "+fp-armv8,+neon,+crc",
    }
    return [
        *("env", *(f"{name}={value}" for name, value in environment.items())),
        *("qemu-aarch64", "-cpu", cpu, "-L", str(root), str(root / "usr/bin/python3")),
    ]


def _python_name(root: Path) -> str:
    return (root / "usr/bin/python3").readlink().name
