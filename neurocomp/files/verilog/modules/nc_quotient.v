// The exact quotient of two signed numbers, rounded once to a whole number. x / 0 saturates, and 0 / 0 is 0.
module nc_quotient #(
    parameter TOP_BITS = 28,
    parameter BOTTOM_BITS = 16,
    parameter BITS = 16
) (
    input  wire [TOP_BITS-1:0]    top,
    input  wire [BOTTOM_BITS-1:0] bottom,
    output wire [BITS-1:0]        y
);
    wire top_negative = top[TOP_BITS-1], bottom_negative = bottom[BOTTOM_BITS-1];
    wire [TOP_BITS:0] halves;
    wire inexact;
    // Two fraction bits are all that rounding needs: a half, and whether anything is left beyond it.
    wire [TOP_BITS+2:0] size = {1'b0, halves, inexact};
    wire [BITS-1:0] result;

    nc_divider #(.WHOLE_BITS(TOP_BITS + 1), .BOTTOM_BITS(BOTTOM_BITS)) divider (
        .top({{BOTTOM_BITS{1'b0}}, top_negative ? -top : top, 1'b0}), .bottom(bottom_negative ? -bottom : bottom),
        .whole(halves), .inexact(inexact)
    );
    nc_round #(.EXACT_BITS(TOP_BITS + 3), .DROP(2), .BITS(BITS)) round (
        .exact(top_negative != bottom_negative ? -size : size), .y(result)
    );

    assign y = bottom != 0 ? result : top == 0 ? 0 : {top_negative, {(BITS - 1){!top_negative}}};
endmodule
