"""Processor time and memory of `Monitor()` with an empty kernel cache, and then with a full one."""

import os
import subprocess
import sys
from tempfile import TemporaryDirectory

START = """
import sys, time
from edge.monitor import Monitor
Monitor()
peak = next(line.split()[1] for line in open("/proc/self/status") if line.startswith("VmHWM"))
print(f"{sys.argv[1]}: {time.process_time():.1f} s, {int(peak) * 1024 / 1e6:.0f} MB")
"""

if __name__ == "__main__":
    with TemporaryDirectory() as cache:
        environment = os.environ | {"NUMBA_CACHE_DIR": cache, "OPENBLAS_NUM_THREADS": "1"}
        for name in ("first start", "later starts"):
            subprocess.run([sys.executable, "-c", START, name], env=environment, check=True)
