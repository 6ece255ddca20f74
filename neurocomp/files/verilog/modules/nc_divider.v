// Long division of unsigned numbers.
module nc_divider #(
    parameter TOP_BITS = 32,
    parameter BOTTOM_BITS = 16
) (
    input  wire [TOP_BITS-1:0]    top,
    input  wire [BOTTOM_BITS-1:0] bottom,
    output reg  [TOP_BITS-1:0]    whole,
    output reg                    inexact
);
    reg [TOP_BITS-1:0] digits;
    reg [BOTTOM_BITS:0] rest;
    integer i;

    always @* begin
        rest = 0;
        for (i = TOP_BITS - 1; i >= 0; i = i - 1) begin
            rest = {rest[BOTTOM_BITS-1:0], top[i]};
            digits[i] = rest >= {1'b0, bottom};
            if (digits[i]) rest = rest - {1'b0, bottom};
        end
        whole = digits;
        inexact = rest != 0;
    end
endmodule
