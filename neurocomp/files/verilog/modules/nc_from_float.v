// A float64 rounded to a token. An infinity saturates, and NaN is 0.
module nc_from_float #(
    parameter BITS = 16,
    parameter FRACTION = 12
) (
    input  wire [63:0]     a,
    output wire [BITS-1:0] y
);
    localparam ROOM = BITS + 1;
    wire [52:0] size;
    wire signed [31:0] exponent;
    wire infinite, nan;
    nc_float_unpack unpack (.magnitude(a[62:0]), .size(size), .exponent(exponent), .infinite(infinite), .nan(nan));

    // Any number above 2 ** ROOM half steps is out of range with its low bits zero, so no more room is needed.
    wire signed [31:0] drop = ROOM - (exponent + FRACTION + 1);
    wire [ROOM+52:0] wide = {size, {ROOM{1'b0}}};
    wire [ROOM+52:0] halves = drop > 0 ? wide >> drop : wide;
    wire [ROOM+54:0] quarters = {1'b0, halves, drop > 0 && halves << drop != wide};
    wire [BITS-1:0] result;
    nc_round #(.EXACT_BITS(ROOM + 55), .DROP(2), .BITS(BITS)) round (.exact(a[63] ? -quarters : quarters), .y(result));

    // Counted in steps, a number may be too large even for a float64.
    assign y = nan ? 0 : infinite || exponent + FRACTION > 971 ? {a[63], {(BITS - 1){!a[63]}}} : result;
endmodule
