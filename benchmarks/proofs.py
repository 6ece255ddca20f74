"""Proving all 9 stationary points of Himmelblau's function, against Codac, which only encloses them."""

import json
import subprocess
import sys

import numpy as np

from benchmarks.harness import duration, heading, race, row, timed

# The coarser its boxes, the faster Codac is. These are just fine enough to be of use.
WIDTH = 1e-3


def codac_run():
    """Importing Codac changes the rounding mode, so this has a process of its own."""
    import codac

    x = codac.VectorVar(2)
    a, b = codac.sqr(x[0]) + x[1] - 11, x[0] + codac.sqr(x[1]) - 7
    gradient = codac.AnalyticFunction([x], codac.vec(4 * x[0] * a + 2 * b, 2 * a + 4 * x[1] * b))
    contractor = codac.CtcInverse(gradient, codac.IntervalVector([[0, 0], [0, 0]]))

    def pave():
        return codac.pave(codac.IntervalVector([[-5, 5], [-5, 5]]), contractor, WIDTH)

    boxes = [subset.box() for subset in pave().connected_subsets()]
    ends = [[[box[axis].lb(), box[axis].ub()] for axis in range(2)] for box in boxes]
    print(json.dumps([race(pave, seconds=0.4)[0], ends]))


def main():
    import neurocomp as nc

    circuit = nc.load("himmelblau")

    def prove():
        return nc.solve(circuit, within={"x": (-5, 5)})

    first_time, answer = timed(prove)
    ours = theirs = float("inf")
    for _ in range(3):
        child = subprocess.run([sys.executable, "-m", "benchmarks.proofs", "codac"], capture_output=True, check=True)
        seconds, ends = json.loads(child.stdout)
        ours, theirs = min(ours, *race(prove, seconds=0.4)), min(theirs, seconds)

    lows, highs = np.moveaxis(ends, -1, 0)
    assert answer.proved
    assert len(answer.solutions) == len(ends) == 9
    for solution in answer.solutions:
        centre, radius = solution.centre["x"], solution.radius["x"]
        assert ((lows <= centre + radius) & (centre - radius <= highs)).all(1).sum() == 1
    notes = (
        f"ours are proved, classified and within {max(each.radius['x'].max() for each in answer.solutions):.0e}; "
        f"theirs are enclosed to {WIDTH:g}; our first call took {duration(first_time)}"
    )
    row("all 9 stationary points of Himmelblau", ours, "Codac", theirs, 0.1, notes)


if __name__ == "__main__":
    if sys.argv[1:] == ["codac"]:
        codac_run()
    else:
        heading()
        main()
