"""Results go to standard output, as a report or as JSON."""

from argparse import Namespace
from collections.abc import Callable

from neurocomp.files.strict_json import dumps


def emit(args: Namespace, document: Callable[[], object], report: Callable[[], str]) -> None:
    """Only the one that is wanted is worked out."""
    print(dumps(document()) if args.json else report())
