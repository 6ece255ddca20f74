// A branch point: one token, for several readers.
module nc_branch #(
    parameter BITS = 16,
    parameter LATENCY = 1
) (
    input  wire            clk,
    input  wire            rst,
    input  wire            fire,
    input  wire [BITS-1:0] a,
    output wire            valid,
    output wire [BITS-1:0] y
);
    nc_latency #(.BITS(BITS), .LATENCY(LATENCY)) delay (
        .clk(clk), .rst(rst), .fire(fire), .result(a), .valid(valid), .y(y)
    );
endmodule
