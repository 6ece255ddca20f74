"""`check` on scikit-learn's 1,797 digits, beside PyTorch's own checks of the same first and second derivatives."""

import numpy as np
import torch
from sklearn.datasets import load_digits

import neurocomp as nc
from benchmarks import harness


def main():
    harness.heading()
    torch.set_num_threads(1)
    digits, circuit = load_digits(), nc.load("digits")
    page = {"x": digits.data, "t": np.eye(10)[digits.target]}
    x, t = torch.tensor(page["x"]) / 16, torch.tensor(page["t"])
    weights = [torch.tensor(value, requires_grad=True) for value in circuit.parameters.values()]

    def loss(w1, b1, w2, b2):
        y = torch.tanh(x @ w1.T + b1) @ w2.T + b2
        return torch.logsumexp(y, 1).sum() - (t * y).sum()

    def ours():
        assert nc.check(circuit, page, threads=1).passed

    def theirs(fast):
        assert torch.autograd.gradcheck(loss, weights, fast_mode=fast)
        assert torch.autograd.gradgradcheck(loss, weights, fast_mode=fast)

    ours()
    our_time, their_time = harness.timed(ours)[0], harness.timed(lambda: theirs(False))[0]
    (fast_time,) = harness.race(lambda: theirs(True))
    notes = (
        f"we test to 1e-12 along one direction, it to 1e-3; its one-direction mode takes {harness.duration(fast_time)}"
    )
    harness.row("check, 64-32-10 on 1,797 rows", our_time, "PyTorch gradcheck and gradgradcheck", their_time, 2, notes)


if __name__ == "__main__":
    main()
