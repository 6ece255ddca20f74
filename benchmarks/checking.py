"""How long `check` takes on small and large jobs. No peer works in high precision, so there is no ratio."""

import numpy as np
from sklearn.datasets import load_digits

import neurocomp as nc
from benchmarks.harness import duration, heading, timed

WIDE = """
input x[784] ~ uniform(0, 1)
param w[128, 784] ~ normal(0, 0.03)
param v[10, 128] ~ normal(0, 0.1)
y = v @ relu(w @ x)
loss E = logsumexp(y) - y[0]
"""
DEEP = "param x = 0.3\nh = x\nfor k in range(10000) { h = sin(h) + 0.0001*x }\nloss E = h"


def seconds_to_pass(circuit, values, number_format):
    seconds, found = timed(lambda: nc.check(circuit, values, machine=nc.Machine(format=number_format), threads=1))
    assert found.passed, found
    return seconds


def main():
    digits = load_digits()
    page = {"x": digits.data, "t": np.eye(10)[digits.target]}
    jobs = {
        "3-2-2-1, by SymPy": (nc.load("textbook"), None, "float64"),
        "64-32-10, one row": (nc.load("digits"), None, "float64"),
        "64-32-10, 1,797 rows": (nc.load("digits"), page, "float64"),
        "64-32-10, 1,797 rows in float32": (nc.load("digits"), page, "float32"),
        "784-128-10, one row": (nc.parse(WIDE), None, "float64"),
        "a loop of 10,000 steps": (nc.parse(DEEP), None, "float64"),
    }
    for name, job in jobs.items():
        print(f"| check, {name} | {duration(seconds_to_pass(*job))} | | | | | |", flush=True)


if __name__ == "__main__":
    heading()
    main()
