"""Runs the timed benchmarks, each in a process of its own and with no kernels compiled beforehand."""

import os
import subprocess
import sys
from tempfile import TemporaryDirectory

from benchmarks.harness import HEADING

TIMED = ("pages", "casadi", "learning", "verilator", "tokens", "machines", "training", "proofs", "pictures", "startup")

print(HEADING, flush=True)
for name in TIMED:
    with TemporaryDirectory() as cache:
        program = f"from benchmarks import harness, {name}; harness.use_cores(1); {name}.main()"
        subprocess.run([sys.executable, "-c", program], check=True, env=os.environ | {"XDG_CACHE_HOME": cache})
