// A token as a float64, which holds it exactly.
module nc_to_float #(
    parameter BITS = 16,
    parameter FRACTION = 12
) (
    input  wire [BITS-1:0] a,
    output wire [63:0]     y
);
    nc_float_pack #(.SIZE_BITS(BITS)) pack (
        .negative(a[BITS-1]), .size(a[BITS-1] ? -a : a), .exponent(-FRACTION), .infinite(1'b0), .nan(1'b0), .y(y)
    );
endmodule
