// A multiplier: the exact product, rounded once.
module nc_multiplier #(
    parameter BITS = 16,
    parameter FRACTION = 12,
    parameter LATENCY = 1
) (
    input  wire            clk,
    input  wire            rst,
    input  wire            fire,
    input  wire [BITS-1:0] a,
    input  wire [BITS-1:0] b,
    output wire            valid,
    output wire [BITS-1:0] y
);
    wire signed [2*BITS-1:0] product = $signed(a) * $signed(b);
    wire [BITS-1:0] result;

    nc_round #(.EXACT_BITS(2 * BITS), .DROP(FRACTION), .BITS(BITS)) round (.exact(product), .y(result));
    nc_latency #(.BITS(BITS), .LATENCY(LATENCY)) delay (
        .clk(clk), .rst(rst), .fire(fire), .result(result), .valid(valid), .y(y)
    );
endmodule
