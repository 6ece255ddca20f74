"""What a narrow format costs, against our own float64."""

import neurocomp as nc
from benchmarks.harness import heading, race, require_equal, row
from benchmarks.networks import name_of, page_for, perceptron


def compare(sizes, rows, number_format, tolerance):
    circuit, page = perceptron(sizes), page_for(sizes, rows)
    narrow, wide = (
        nc.Emulator(circuit, nc.Machine(format=each), cycles="backward", engine="compiled", threads=1)
        for each in (number_format, "float64")
    )
    require_equal(narrow.run(page).loss, wide.run(page).loss, tolerance)
    ours, theirs = race(lambda: narrow.run(page).overflows, lambda: wide.run(page).overflows)
    row(f"gradient in `{number_format}`, {name_of(sizes)}, {rows:,} rows", ours, "our float64", theirs, 0.5)


def main():
    for sizes in ((3, 2, 2, 1), (64, 32, 10), (784, 128, 10)):
        compare(sizes, 10_000, "q4.12", 1e-2)
        compare(sizes, 10_000, "float32", 1e-5)


if __name__ == "__main__":
    heading()
    main()
