"""The smallest command, from start to end, against merely importing NumPy."""

import os
import subprocess
import sys

from benchmarks.harness import heading, race, row


def command(*words):
    # pip compiles what it installs, so users do not pay for that at each start.
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    return lambda: subprocess.run([sys.executable, *words], check=True, capture_output=True, env=environment)


def main():
    ours, theirs = race(command("-m", "neurocomp", "run", "textbook"), command("-c", "import numpy"), seconds=2)
    row("`neurocomp run textbook`", ours, "`import numpy`", theirs, 0.25)


if __name__ == "__main__":
    heading()
    main()
