"""Row-by-row learning, against JAX's compiled loop."""

import jax

from benchmarks.harness import duration, heading, race, require_equal, row, timed
from benchmarks.networks import array_loss, flat, name_of, page_for, perceptron, weights_for
from neurocomp.engines.learner import Learner

RATE = 0.01


@jax.jit
def scanned(weights, x, t):
    def step(weights, example):
        gradient = jax.grad(array_loss)(weights, *example, jax.nn.sigmoid)
        return jax.tree.map(lambda weight, slope: weight - RATE * slope, weights, gradient), None

    return jax.lax.scan(step, weights, (x, t))[0]


def compare(sizes, rows, goal):
    weights, page = weights_for(sizes), page_for(sizes, rows)
    learner, on_device = (
        Learner(perceptron(sizes), engine="compiled", threads=1),
        jax.device_put((weights, *page.values())),
    )

    def ours():
        return learner.learn(page, weights, rate=RATE).weights

    def theirs():
        return jax.block_until_ready(scanned(*on_device))

    (our_first, learnt), (their_first, expected) = timed(ours), timed(theirs)
    require_equal(flat(learnt), flat(expected))
    our_time, their_time = race(ours, theirs)
    notes = f"first call {duration(our_first)}, theirs {duration(their_first)}"
    row(f"row-by-row learning, {name_of(sizes)}, {rows:,} rows", our_time, "JAX `lax.scan`", their_time, goal, notes)


def main():
    compare((3, 2, 2, 1), 10_000, 1)
    compare((64, 32, 10), 10_000, 2)
    compare((784, 128, 10), 2_000, 2)


if __name__ == "__main__":
    heading()
    main()
