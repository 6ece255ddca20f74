// Adds up one wire over a page, exactly and in no ticks. The total stays until the next page's first term comes.
module nc_page_summator #(
    parameter BITS = 16,
    parameter SUM_BITS = 33
) (
    input  wire                clk,
    input  wire                rst,
    input  wire                put,
    input  wire [BITS-1:0]     a,
    input  wire                page_done,
    output wire [SUM_BITS-1:0] y
);
    reg [SUM_BITS-1:0] total;
    reg complete;

    always @(posedge clk) begin
        total <= rst ? 0 : y;
        complete <= !rst && (page_done || (complete && !put));
    end

    assign y = put ? (complete ? 0 : total) + {{(SUM_BITS - BITS){a[BITS-1]}}, a} : total;
endmodule
