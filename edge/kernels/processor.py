"""Which processor the kernels are compiled for.

numba would choose this very model, and its code would be of no use on a card that is moved or
cloned. The Debian package therefore brings kernels for the oldest processor of each family.
"""

import os
import platform
from pathlib import Path

import llvmlite.binding as llvm
from numba import config

PACKAGED = Path(__file__).with_name("compiled")
"""In the Debian package, this holds a folder of kernels for each processor below."""
PROCESSORS = {
    "aarch64": {"cortex-a53": ""},
    "x86_64": {
        "x86-64-v3": "avx2 bmi bmi2 f16c fma lzcnt movbe",
        "x86-64": "",
    },
}.get(platform.machine(), {})
"""The fastest first, each with the instructions that not every machine of its family has."""


def usable_processors() -> list[str]:
    return [
        name
        for name, needs in PROCESSORS.items()
        if all(llvm.get_host_cpu_features().get(feature) for feature in needs.split())
    ]


def choose_processor() -> str:
    """Call it before numba compiles or loads anything. NUMBA_CPU_NAME overrules it."""
    # Code for a Zero 2 W runs on every 64-bit Pi, so it is chosen there with no package too.
    on_a_pi = (platform.system(), platform.machine()) == ("Linux", "aarch64")
    names = [name for name in usable_processors() if on_a_pi or (PACKAGED / name).is_dir()]
    if name := os.environ.get("NUMBA_CPU_NAME") or next(iter(names), None):
        os.environ["NUMBA_CPU_NAME"] = name
        # Left unset, this machine's features would be added to that processor's own.
        os.environ.setdefault("NUMBA_CPU_FEATURES", "")
        config.reload_config()  # numba read its variables when it was imported.
    return name or llvm.get_host_cpu_name()
