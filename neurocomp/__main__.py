"""``python -m neurocomp``"""

import sys

from neurocomp.cli import main

if __name__ == "__main__":
    sys.exit(main())
