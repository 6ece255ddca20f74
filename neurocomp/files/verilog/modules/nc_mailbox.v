// Keeps up to DEPTH tokens, oldest first, until their reader fires.
// With BYPASS, one can be taken in the tick in which it is put.
module nc_mailbox #(
    parameter BITS = 16,
    parameter DEPTH = 1,
    parameter BYPASS = 0
) (
    input  wire            clk,
    input  wire            rst,
    input  wire            put,
    input  wire [BITS-1:0] a,
    input  wire            take,
    output wire            valid,
    output wire [BITS-1:0] y
);
    localparam PLACE_BITS = DEPTH > 1 ? $clog2(DEPTH) : 1;
    localparam [31:0] LAST = DEPTH - 1;
    reg [BITS-1:0] tokens [0:DEPTH-1];
    reg [PLACE_BITS-1:0] oldest, free;
    wire holds;

    always @(posedge clk) begin
        if (put) tokens[free] <= a;
        if (rst || put) free <= rst || free == LAST[PLACE_BITS-1:0] ? 0 : free + 1'b1;
        if (rst || take) oldest <= rst || oldest == LAST[PLACE_BITS-1:0] ? 0 : oldest + 1'b1;
    end
    nc_tally #(.DEPTH(DEPTH)) tally (.clk(clk), .rst(rst), .put(put), .take(take), .valid(holds));

    assign valid = holds || (BYPASS != 0 && put);
    assign y = BYPASS != 0 && !holds ? a : tokens[oldest];
endmodule
