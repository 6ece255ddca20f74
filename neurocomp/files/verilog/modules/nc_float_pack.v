// The float64 that is nearest to size * 2 ** exponent, ties to even.
module nc_float_pack #(
    parameter SIZE_BITS = 64
) (
    input  wire                 negative,
    input  wire [SIZE_BITS-1:0] size,
    input  wire signed [31:0]   exponent,
    input  wire                 infinite,
    input  wire                 nan,
    output wire [63:0]          y
);
    localparam [62:0] INFINITY = {11'h7ff, 52'd0};
    wire signed [31:0] length;
    nc_length #(.SIZE_BITS(SIZE_BITS)) digits (.size(size), .y(length));

    wire signed [31:0] last_place = exponent + length - 53 < -1074 ? -1074 : exponent + length - 53;
    wire signed [31:0] drop = last_place - exponent + 53, field = last_place + 1074;
    wire [SIZE_BITS+53:0] wide = {size, 54'd0};
    wire [SIZE_BITS+53:0] halves = wide >> drop;
    wire rounds_up = halves[0] && (halves[1] || halves << drop != wide);
    // The leading bit, and any carry from rounding, add themselves to the exponent's field.
    wire [62:0] magnitude = {field[10:0], 52'd0} + {10'd0, halves[53:1]} + {62'd0, rounds_up};

    assign y = nan ? {1'b0, INFINITY | 63'd1}
        : infinite || (length != 0 && field > 2045) ? {negative, INFINITY}
        : {negative, length == 0 ? 63'd0 : magnitude};
endmodule
