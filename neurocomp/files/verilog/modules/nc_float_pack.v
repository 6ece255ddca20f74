// The float64 that is nearest to size * 2 ** exponent, ties to even.
module nc_float_pack #(
    parameter SIZE_BITS = 64
) (
    input  wire                 negative,
    input  wire [SIZE_BITS-1:0] size,
    input  wire signed [31:0]   exponent,
    input  wire                 infinite,
    input  wire                 nan,
    output reg  [63:0]          y
);
    localparam [62:0] INFINITY = {11'h7ff, 52'd0};
    reg [SIZE_BITS+53:0] wide, halves;
    reg [62:0] magnitude;
    reg inexact;
    integer i, length, last_place, drop, field;

    always @* begin
        length = 0;
        for (i = 0; i < SIZE_BITS; i = i + 1) if (size[i]) length = i + 1;
        last_place = exponent + length - 53 < -1074 ? -1074 : exponent + length - 53;
        drop = last_place - exponent + 53;
        wide = {size, 54'd0};
        halves = wide >> drop;
        inexact = halves << drop != wide;
        // The leading bit, and any carry from rounding, add themselves to the exponent's field.
        field = last_place + 1074;
        magnitude = {field[10:0], 52'd0} + {10'd0, halves[53:1]} + {62'd0, halves[0] && (inexact || halves[1])};
        if (nan) y = {1'b0, INFINITY | 63'd1};
        else if (infinite || (length != 0 && field > 2045)) y = {negative, INFINITY};
        else y = {negative, length == 0 ? 63'd0 : magnitude};
    end
endmodule
