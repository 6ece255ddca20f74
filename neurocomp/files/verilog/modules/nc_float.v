// One step in float64, for a converter whose result depends on how its inner steps round.
module nc_float #(
    parameter [7:0] STEP = "+"  // or "*", "/", or ">", which gives 1 or 0
) (
    input  wire [63:0] a,
    input  wire [63:0] b,
    output wire [63:0] y
);
    wire [52:0] a_size, b_size;
    wire signed [31:0] a_exponent, b_exponent;
    wire a_infinite, b_infinite, a_nan, b_nan;
    wire signs_differ = a[63] != b[63], either_nan = a_nan || b_nan;

    nc_float_unpack left (
        .magnitude(a[62:0]), .size(a_size), .exponent(a_exponent), .infinite(a_infinite), .nan(a_nan)
    );
    nc_float_unpack right (
        .magnitude(b[62:0]), .size(b_size), .exponent(b_exponent), .infinite(b_infinite), .nan(b_nan)
    );

    generate
        if (STEP == "+") begin : add
            wire a_leads = a[62:0] >= b[62:0];
            wire signed [31:0] gap = a_leads ? a_exponent - b_exponent : b_exponent - a_exponent;
            // From 56 places down, a term is too small to change the rounded sum.
            wire [109:0] major = {1'b0, a_leads ? a_size : b_size, 56'd0};
            wire [109:0] minor = {1'b0, a_leads ? b_size : a_size, 56'd0} >> (gap > 56 ? 56 : gap);
            wire [109:0] sum = signs_differ ? major - minor : major + minor;
            nc_float_pack #(.SIZE_BITS(110)) pack (
                .negative(sum == 0 ? a[63] && b[63] : a_leads ? a[63] : b[63]), .size(sum),
                .exponent((a_leads ? a_exponent : b_exponent) - 56), .infinite(a_infinite || b_infinite),
                .nan(either_nan || (a_infinite && b_infinite && signs_differ)), .y(y)
            );
        end else if (STEP == "*") begin : multiply
            wire [105:0] product = a_size * b_size;
            nc_float_pack #(.SIZE_BITS(106)) pack (
                .negative(signs_differ), .size(product), .exponent(a_exponent + b_exponent),
                .infinite(a_infinite || b_infinite), .nan(either_nan || ((a_infinite || b_infinite) && product == 0)),
                .y(y)
            );
        end else if (STEP == "/") begin : divide
            // With both leading bits lined up, the quotient lies between 1/2 and 2.
            wire signed [31:0] a_length, b_length;
            nc_length #(.SIZE_BITS(53)) a_digits (.size(a_size), .y(a_length));
            nc_length #(.SIZE_BITS(53)) b_digits (.size(b_size), .y(b_length));
            wire [54:0] whole;
            wire inexact;
            nc_divider #(.WHOLE_BITS(55), .BOTTOM_BITS(53)) divider (
                .top({1'b0, a_size << (53 - a_length), 54'd0}), .bottom(b_size << (53 - b_length)),
                .whole(whole), .inexact(inexact)
            );
            nc_float_pack #(.SIZE_BITS(56)) pack (
                .negative(signs_differ), .size(b_infinite ? 56'd0 : {whole, inexact}),
                .exponent(a_exponent + a_length - b_exponent - b_length - 55), .infinite(a_infinite || b_size == 0),
                .nan(either_nan || (a_infinite && b_infinite) || (a_size == 0 && b_size == 0)), .y(y)
            );
        end else begin : compare
            wire both_zero = a_size == 0 && b_size == 0;
            wire above = signs_differ ? b[63] && !both_zero : a[63] ? a[62:0] < b[62:0] : a[62:0] > b[62:0];
            wire unused = &{1'b0, a_exponent, b_exponent, a_infinite, b_infinite};
            assign y = either_nan ? 64'h7ff0000000000001 : above ? 64'h3ff0000000000000 : 64'd0;
        end
    endgenerate
endmodule
