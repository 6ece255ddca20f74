import os
import signal
from pathlib import Path

# Compiled kernels go beside pytest's own cache, not into the home folder of whoever runs the tests.
os.environ["XDG_CACHE_HOME"] = str(Path(__file__).parents[1] / ".pytest_cache" / "home")

# A shell's background job ignores Ctrl-C, and so would the commands to which the tests send it.
signal.signal(signal.SIGINT, signal.default_int_handler)
