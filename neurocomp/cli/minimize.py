"""``neurocomp minimize``"""

from argparse import Namespace

import neurocomp
from neurocomp.cli.solve import configure, prove

__all__ = ["configure", "execute"]


def execute(args: Namespace) -> int:
    return prove(args, neurocomp.minimize)
