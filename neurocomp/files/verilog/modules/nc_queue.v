// Keeps up to DEPTH values, and shows the oldest until it is taken.
module nc_queue #(
    parameter BITS = 16,
    parameter DEPTH = 1
) (
    input  wire            clk,
    input  wire            rst,
    input  wire            put,
    input  wire [BITS-1:0] a,
    input  wire            take,
    output wire [BITS-1:0] y
);
    localparam PLACE_BITS = DEPTH > 1 ? $clog2(DEPTH) : 1;
    localparam [31:0] LAST = DEPTH - 1;
    reg [BITS-1:0] values [0:DEPTH-1];
    reg [PLACE_BITS-1:0] oldest, free;

    always @(posedge clk) begin
        if (put) values[free] <= a;
        if (rst || put) free <= rst || free == LAST[PLACE_BITS-1:0] ? 0 : free + 1'b1;
        if (rst || take) oldest <= rst || oldest == LAST[PLACE_BITS-1:0] ? 0 : oldest + 1'b1;
    end

    assign y = values[oldest];
endmodule
