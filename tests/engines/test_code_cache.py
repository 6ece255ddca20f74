import os
import subprocess
import sys

import pytest

PROGRAM = """
import neurocomp as nc
circuit = nc.parse("input x\\noutput y = x * x + 1")
print(nc.Emulator(circuit, cycles="forward", engine="compiled").run({"x": 3}).outputs["y"])
"""


def run(cache_home, **variables):
    environment = os.environ | {"XDG_CACHE_HOME": str(cache_home)} | variables
    return subprocess.run([sys.executable, "-c", PROGRAM], env=environment, capture_output=True, text=True, check=True)


pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="XDG_CACHE_HOME moves the cache only on Linux")


def test_kernels_are_reused_unless_damaged_or_for_another_processor(tmp_path):
    assert run(tmp_path).stdout == "10.0\n"
    first, *others = files = sorted(tmp_path.glob("neurocomp/*"))
    whole, identities = first.read_bytes(), [path.stat().st_ino for path in others]
    first.write_bytes(whole[:-20])
    assert run(tmp_path).stdout == "10.0\n"
    assert (first.read_bytes(), [path.stat().st_ino for path in others]) == (whole, identities)
    assert run(tmp_path, NUMBA_CPU_NAME="generic").stdout == "10.0\n"
    assert len(list(tmp_path.glob("neurocomp/*"))) == 2 * len(files)


def test_a_cache_that_cannot_be_written_is_done_without(tmp_path):
    (tmp_path / "file").touch()
    outcome = run(tmp_path / "file")
    assert (outcome.stdout, outcome.stderr) == ("10.0\n", "")
