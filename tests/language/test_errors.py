import re
import subprocess
import sys

import pytest

import neurocomp as nc
from neurocomp import limits
from tests.command_line import refusal
from tests.language.running import complaint

HEAD = "input x[3] = [1, 2, 3]\nparam w[2, 3] = 1\nparam a = 2\n"


def test_an_error_shows_the_file_the_place_the_line_and_a_fix(tmp_path):
    (path := tmp_path / "net.circuit").write_text(HEAD + "output y = sigmod(w @ x)\n")
    assert refusal("run", path).splitlines() == [
        f"error: {path}:4:12: There is no function 'sigmod'. Did you mean 'sigmoid'?",
        "    output y = sigmod(w @ x)",
        "               ^",
    ]


# $ stands before the place that the error must point at.
MISTAKES = {
    "y = w @ $z": "Declare it (input z",
    "y = $X": "Did you mean 'x'?",
    "y = $e**a": "write exp(x)",
    "y = $ln(a)": "Use log(x)",
    "y = $bump(a)": "converter bump(s) =",
    "y = $sum(x, axis=1e15)": "No array has an axis",
    "y = $σ(a)": "Use sigmoid(x)",
    "y = $½ * a": "1/2",
    "y = sum(x[k] $for k in range(3))": "sum(w * x)",
    "$print(a)": "--show NAME",
    "loss a $* a": "loss E = ",
    "param b, c = 1, $2": "param a = 1, b = 2",
    "param b = $random()": "~ in place of =",
    "$weight b = 1": "param w = ",
    "y = np.tanh$(a)": "nothing before it: tanh(x)",
    "y = 2$a": "an operator",
    "y = $a(a + 1)": "multiply with *",
    "y = sigmoid $a": "goes in brackets",
    "y = $(a + 1\nloss E = y": "never closed",
    "y = a + 1$)": "closes nothing",
    "y = [a, 1$)": "Use ']'",
    "y = a +$\n1": "continues only inside brackets",
    "y = a\n$* 2": "continues only inside brackets",
    "y = a\n$- 1": "not used",
    "y = x $@ w": "Shapes [3] and [2, 3]",
    "y = x $+ w.T": "cannot be broadcast",
    "y = x$[3]": "3 elements, counted from 0",
    "y = x$[1.5]": "whole number",
    "y = x$[a]": "must be a constant",
    "y = x$'": "x.T",
    "y = (a - 1)$²": "x**2",
    "y = a $> 0": "use step, max or min",
    "y = a $if a else 1": "use step, max or min",
    "y = $max(x)": "compares two values",
    "y = $sum(x, 0)": "sum(x, axis=0)",
    "y = a $/ 0": "Division by the constant 0",
    "y = $log(0) * a": "must be finite",
    "y = $1e999": "too large",
    "y = $grad(x, a)": "differentiates a scalar",
    "y = a * $\x1b[31m": "U+001B",
    "y = a\ny = $y.0": "only in options and reports",
    "$// note": "begins with #",
    "param b = 0,$5": "with a point",
    "param b = [1 $2]": "a comma",
    "param $b[2] = [1, 2, 3]": "its value has [3]",
    "param b = $[[1, 2], [3]]": "one shape",
    "param b[2]$[3]": "[2, 3]",
    "param b$(2) = 1": "square brackets",
    "param b[$n]": "const n = ",
    "param b[$0]": "at least 1",
    "param b = $uniform(0, 1)": "~ in place of =",
    "param b ~ $uniform(1, 0)": "Swap them",
    "param b = $a": "must be a constant",
    "param $a = 1": "in use on line 3",
    "$parameter b = 1": "Did you mean 'param'?",
    "$x[0] = 3": "the input of line 1",
    "$h[0] = 3": "h = zeros(n)",
    "$loss = a": "loss E = ",
    "loss $E = x": "Use sum or mean",
    "y = a$": "no output and no loss",
    "$f(s) = s * s": "converter f(s) =",
    "def f(s)$: return s": "converter f(s) =",
    "converter f(s) = s $* a": "must be a constant",
    "converter $f(s) = f(s)": "cannot call itself",
    "derivative $g(s) = 1": "no converter 'g'",
    "for k in range(3)$:\n  h = a": "for k in range(n) { ... }",
    "for k in range(3) ${\n  h = a": "never closed",
    "for k in range(3) { h = x$[k + 1] }": "(Here k = 2.)",
    "for k in range(3) { param $b = 1 }": "out of the loop",
}


@pytest.mark.parametrize(("marked", "fix"), MISTAKES.items())
def test_mistake(marked, fix):
    before = (HEAD + marked).partition("$")[0].split("\n")
    message = complaint(HEAD + marked.replace("$", ""))
    assert message.startswith(f"<text>:{len(before)}:{len(before[-1]) + 1}: ")
    assert fix in message.splitlines()[0]
    assert message.replace("\n", "").isprintable()


def test_a_long_line_is_shown_around_the_place():
    _, line, mark = complaint("param a = 1\noutput y = " + "a + " * 500 + "zz" + " + a" * 500).splitlines()
    assert len(line) < 120
    assert line[mark.index("^") :].startswith("zz")


def test_a_file_that_is_not_utf_8(tmp_path):
    (path := tmp_path / "net.circuit").write_text(HEAD, encoding="utf-16")
    assert "Save the file as plain text in UTF-8" in refusal("run", path)


TOO_LARGE = [
    "param big[100000, 100000]",
    "param big[100000, 100000] ~ normal(0, 1)",
    "y = zeros(10**12)",
    "y = arange(10**12)",
    "v = a * ones(100000)\ny = v[:, None] + v",
    "i = zeros(100000)\ny = w[i[:, None], i]",
    "m = a * ones(500, 500)\ny = m @ m",
    "for k in range(10**12) { y = a * a }",
    "for i in range(10000) { for j in range(10000) { y = a * a } }",
    "for k in range(100000) { y = a * ones(1000) }",
    "y = zeros(100000)\nfor k in range(100000) { y = y[::-1] }",
    "y = " + "(" * 30_000,
    "y = " + "[" * 17 + "a" + "]" * 17,
    "y = " + "a" * 201,
    "converter f0(s) = sin(s)\n" + "".join(f"converter f{k + 1}(s) = f{k}(f{k}(s))\n" for k in range(60)),
]


def test_what_is_past_a_limit_is_refused_within_two_gigabytes():
    script = f"""
import resource, neurocomp as nc
resource.setrlimit(resource.RLIMIT_AS, (2**31, 2**31))
for text in {[HEAD + text for text in TOO_LARGE]!r}:
    try:
        nc.parse(text)
    except nc.NeurocompError as error:
        print(type(error).__name__, str(error).splitlines()[0])
"""
    done = subprocess.run([sys.executable], input=script, capture_output=True, text=True, check=True, timeout=300)
    assert len(re.findall(r"LimitError <text>:\d+:\d+: .* the limit is ", done.stdout)) == len(TOO_LARGE), done.stdout


def test_too_long_a_file():
    with pytest.raises(nc.NeurocompError, match="too long"):
        nc.parse("#" * (limits.CIRCUIT_CHARACTERS + 1))
