// A page's sum divided by its rows, rounded once to the weights' format.
module nc_mean #(
    parameter PAGE = 4,
    parameter SUM_BITS = 19,
    parameter FRACTION = 12,
    parameter WEIGHT_BITS = 24,
    parameter WEIGHT_FRACTION = 20
) (
    input  wire [SUM_BITS-1:0]         total,
    input  wire [$clog2(PAGE + 1)-1:0] rows,
    output wire [WEIGHT_BITS-1:0]      y
);
    localparam FINER = WEIGHT_FRACTION > FRACTION ? WEIGHT_FRACTION - FRACTION : 0;
    localparam COARSER = FRACTION > WEIGHT_FRACTION ? FRACTION - WEIGHT_FRACTION : 0;

    generate
        if (PAGE == 1) begin : one_row
            wire unused = rows;
            nc_round #(.EXACT_BITS(SUM_BITS), .DROP(COARSER - FINER), .BITS(WEIGHT_BITS)) round (.exact(total), .y(y));
        end else begin : many_rows
            nc_quotient #(
                .TOP_BITS(SUM_BITS + FINER), .BOTTOM_BITS(1 + $clog2(PAGE + 1) + COARSER), .BITS(WEIGHT_BITS)
            ) divide (.top({total, {FINER{1'b0}}}), .bottom({1'b0, rows, {COARSER{1'b0}}}), .y(y));
        end
    endgenerate
endmodule
