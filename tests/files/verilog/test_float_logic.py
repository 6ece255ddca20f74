"""The float64 steps in Verilog give the processor's own bits."""

import numpy as np
import pytest

from neurocomp.files.verilog.library import source
from tests.files.verilog.simulators import simulate

COUNT = 1500
BENCH = """
module tb;
    reg [63:0] words [0:%d], a, b;
    wire [63:0] y;
    integer i;
    nc_float #(.STEP("%s")) step (.a(a), .b(b), .y(y));
    initial begin
        $readmemh("operands.hex", words);
        for (i = 0; i < $size(words); i = i + 2) begin
            {a, b} = {words[i], words[i + 1]};
            #1 $display("%%h", y);
        end
    end
endmodule
"""
STEPS = {
    "+": np.add,
    "*": np.multiply,
    "/": np.divide,
    ">": lambda a, b: np.where(np.isnan(a) | np.isnan(b), np.nan, a > b),
}


def operands(rng):
    """Special values, any bits at all, numbers that nearly cancel, tiny ones, and short ones that make ties."""
    special = [0.0, -0.0, np.inf, -np.inf, np.nan, 5e-324, np.finfo(float).max, np.finfo(float).tiny, 1.0, -1.0]
    shape = (COUNT, 2)
    kinds = [
        rng.choice(special, shape),
        rng.integers(-(2**63), 2**63, shape).view(np.float64),
        rng.choice([-1, 1], shape) * (1 + rng.integers(8, size=shape) * 2.0**-52),
        rng.normal(size=shape) * 2.0 ** rng.integers(-1074, -1000, shape),
        rng.integers(-8, 8, shape) * 2.0 ** rng.integers(-60, 4, shape),
        rng.normal(size=shape),
    ]
    return np.choose(rng.integers(len(kinds), size=shape), kinds)


@pytest.mark.parametrize("step", STEPS)
def test_a_step_equals_the_processors(tmp_path, step):
    pairs = operands(np.random.default_rng(0))
    (tmp_path / "operands.hex").write_text("\n".join(f"{word:x}" for word in pairs.view(np.uint64).ravel()) + "\n")
    (tmp_path / "tb.v").write_text(BENCH % (2 * COUNT - 1, step))
    for part in ("nc_float", "nc_float_pack", "nc_float_unpack", "nc_divider", "nc_length"):
        (tmp_path / f"{part}.v").write_text(source(part))
    found = np.array([int(word, 16) for word in simulate(tmp_path).stdout.split()], np.uint64).view(np.float64)
    with np.errstate(all="ignore"):
        wanted = STEPS[step](*pairs.T)
    assert [number.hex() for number in found] == [number.hex() for number in wanted]
