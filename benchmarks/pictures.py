"""Drawing and viewing 784-128-10 with all three cycles, each beside the same work on the textbook circuit."""

import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from playwright.sync_api import sync_playwright

from benchmarks import harness

LARGE = """
input  x[784] = sin(arange(784))**2
target t[10] = [0, 0, 0, 1, 0, 0, 0, 0, 0, 0]
param  w1[128, 784] ~ normal(0, 1 / sqrt(784))
param  b1[128] = 0
param  w2[10, 128] ~ normal(0, 1 / sqrt(128))
param  b2[10] = 0
h = tanh(w1 @ x + b1)
output y = w2 @ h + b2
loss E = logsumexp(y) - t @ y
"""
CIRCUITS = ("large.circuit", "textbook")
GOAL = 0.1


def main():
    with TemporaryDirectory() as name, sync_playwright() as playwright:
        folder = Path(name)
        (folder / "large.circuit").write_text(LARGE)
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))

        def command(verb, suffix):
            def run(circuit):
                words = [sys.executable, "-m", "neurocomp", verb, circuit, "-o", circuit + suffix]
                subprocess.run(words, cwd=folder, check=True, stdout=subprocess.DEVNULL)

            return run

        def open_page(circuit):
            tab = browser.new_page()
            tab.goto((folder / f"{circuit}.html").as_uri())
            tab.wait_for_selector("body.ready")
            tab.close()

        def compare(work, action, suffix):
            large, small = harness.race(*(lambda each=each: action(each) for each in CIRCUITS), seconds=0, rounds=3)
            size = (folder / f"large.circuit{suffix}").stat().st_size
            harness.row(f"784-128-10, {work}", large, "the same for textbook", small, GOAL, f"{size / 1e6:.2f} MB")

        compare("`draw` as SVG", command("draw", ".svg"), ".svg")
        compare("`draw` as PNG", command("draw", ".png"), ".png")
        compare("`view`", command("view", ".html"), ".html")
        compare("opening the page in Chromium", open_page, ".html")


if __name__ == "__main__":
    harness.heading()
    main()
