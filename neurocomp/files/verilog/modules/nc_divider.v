// Long division of unsigned numbers, whose quotient is known to fit into WHOLE_BITS.
module nc_divider #(
    parameter WHOLE_BITS = 32,
    parameter BOTTOM_BITS = 16
) (
    input  wire [BOTTOM_BITS+WHOLE_BITS-1:0] top,
    input  wire [BOTTOM_BITS-1:0]            bottom,
    output wire [WHOLE_BITS-1:0]             whole,
    output wire                              inexact
);
    function [WHOLE_BITS:0] divided(input [BOTTOM_BITS+WHOLE_BITS-1:0] dividend, input [BOTTOM_BITS-1:0] divisor);
        reg [BOTTOM_BITS:0] rest;
        integer i;
        begin
            rest = {1'b0, dividend[WHOLE_BITS +: BOTTOM_BITS]};
            for (i = WHOLE_BITS - 1; i >= 0; i = i - 1) begin
                rest = {rest[BOTTOM_BITS-1:0], dividend[i]};
                divided[i] = rest >= {1'b0, divisor};
                if (divided[i]) rest = rest - {1'b0, divisor};
            end
            divided[WHOLE_BITS] = rest != 0;
        end
    endfunction

    assign {inexact, whole} = divided(top, bottom);
endmodule
