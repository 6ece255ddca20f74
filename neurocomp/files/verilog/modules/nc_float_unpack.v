// A float64 as size * 2 ** exponent.
module nc_float_unpack (
    input  wire [62:0]        magnitude,
    output wire [52:0]        size,
    output wire signed [31:0] exponent,
    output wire               infinite,
    output wire               nan
);
    wire [10:0] field = magnitude[62:52];

    assign size = {field != 0, magnitude[51:0]};
    assign exponent = {21'd0, field == 0 ? 11'd1 : field} - 1075;
    assign infinite = &field && magnitude[51:0] == 0;
    assign nan = &field && magnitude[51:0] != 0;
endmodule
