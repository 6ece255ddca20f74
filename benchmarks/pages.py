"""A page's gradient and back-back through dense networks, against the faster of JAX and PyTorch."""

import jax
import torch

import neurocomp as nc
from benchmarks.harness import duration, heading, race, require_equal, row, timed, two_cores
from benchmarks.networks import array_loss, flat, name_of, page_for, perceptron, weights_for


def with_jax(weights, page, cycles):
    """Back-back is written both ways, since neither is always the faster."""

    def gradient(weights, x, t):
        return jax.grad(array_loss)(weights, x, t, jax.nn.sigmoid)

    def forward_over_reverse(weights, x, t):
        slopes, linear = jax.linearize(lambda weights: gradient(weights, x, t), weights)
        return linear(slopes)

    def reverse_over_reverse(weights, x, t):
        slopes, pull_back = jax.vjp(lambda weights: gradient(weights, x, t), weights)
        return pull_back(slopes)[0]

    on_device = jax.device_put((weights, page["x"], page["t"]))
    ways = [gradient] if cycles == "backward" else [forward_over_reverse, reverse_over_reverse]
    return [("JAX", lambda way=way: jax.block_until_ready(way(*on_device))) for way in map(jax.jit, ways)]


def with_pytorch(weights, page, cycles):
    tensors = {name: torch.tensor(value, requires_grad=True) for name, value in weights.items()}
    x, t, leaves = torch.tensor(page["x"]), torch.tensor(page["t"]), list(tensors.values())

    def derivative():
        slopes = torch.autograd.grad(
            array_loss(tensors, x, t, torch.sigmoid), leaves, create_graph=cycles != "backward"
        )
        if cycles != "backward":
            slopes = torch.autograd.grad(slopes, leaves, [slope.detach() for slope in slopes])
        return dict(zip(tensors, (slope.numpy() for slope in slopes), strict=True))

    return [("PyTorch", derivative)]


def with_neurocomp(sizes, page, cycles, threads):
    emulator = nc.Emulator(perceptron(sizes), cycles=cycles, engine="compiled", threads=threads)
    return lambda: emulator.run(page).derivatives[-1]


def compare(sizes, rows, cycles, goal):
    weights, page = weights_for(sizes), page_for(sizes, rows)
    building, ours = timed(lambda: with_neurocomp(sizes, page, cycles, 1))
    first, result = timed(ours)
    names, peers = zip(*with_jax(weights, page, cycles), *with_pytorch(weights, page, cycles), strict=True)
    their_firsts = [timed(peer)[0] for peer in peers]
    for peer in peers:
        require_equal(flat(result), flat(peer()))
    our_time, *times = race(ours, *peers)
    their_time, name, their_first = min(zip(times, names, their_firsts, strict=True))
    with two_cores():
        (threaded,) = race(with_neurocomp(sizes, page, cycles, 2))
    notes = f"build {duration(building)}; first call {duration(first)}, theirs {duration(their_first)}"
    work = f"{'gradient' if cycles == 'backward' else cycles}, {name_of(sizes)}, {rows:,} rows"
    row(work, our_time, name, their_time, goal, f"{notes}; two threads {duration(threaded)}")


def main():
    torch.set_num_threads(1)
    for sizes, goals in (((3, 2, 2, 1), (4, 4)), ((64, 32, 10), (2, 2)), ((784, 128, 10), (1.2, 1))):
        for cycles, goal in zip(("backward", "back-back"), goals, strict=True):
            for rows in (2_000, 50_000):
                compare(sizes, rows, cycles, goal)


if __name__ == "__main__":
    heading()
    main()
