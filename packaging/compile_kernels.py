"""Compiles every kernel into FOLDER, for each processor that this machine can stand in for.

python compile_kernels.py FOLDER
"""

import os
import subprocess
import sys
from pathlib import Path

from edge.kernels.processor import usable_processors

# The simulator has kernels too, for `lidwatch demo`.
USE_EVERY_KERNEL = """
from edge.monitor import warm_up
from edge.sim import SimulatedCab, demo_drive
warm_up()
next(iter(SimulatedCab(demo_drive())))
"""

if __name__ == "__main__":
    for name in usable_processors():
        choice = {"NUMBA_CPU_NAME": name, "NUMBA_CACHE_DIR": str(Path(sys.argv[1], name))}
        command = [sys.executable, "-B", "-c", USE_EVERY_KERNEL]
        subprocess.run(command, env=os.environ | choice, check=True)
