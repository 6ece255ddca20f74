// The minus sign on a port of a branch point. The lowest number has no negative, so it overflows.
module nc_negate #(
    parameter BITS = 16
) (
    input  wire [BITS-1:0] a,
    output wire [BITS-1:0] y
);
    nc_round #(.EXACT_BITS(BITS + 1), .BITS(BITS)) limit (.exact(-{a[BITS-1], a}), .y(y));
endmodule
