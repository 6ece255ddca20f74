"""Runs every benchmark, each in a process of its own so that none finds another's kernels compiled."""

import subprocess
import sys
from pathlib import Path

from benchmarks.harness import HEADING

print(HEADING, flush=True)
for path in sorted(Path(__file__).parent.glob("[a-z]*.py")):
    if "\ndef main(" in path.read_text(encoding="utf-8"):
        program = f"from benchmarks import harness, {path.stem}; harness.use_cores(1); {path.stem}.main()"
        subprocess.run([sys.executable, "-c", program], check=True)
