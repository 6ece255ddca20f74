// One weight of a chip that learns. A row that enters in the tick of the update already reads the new value.
module nc_weight #(
    parameter WEIGHT_BITS = 24,
    parameter WEIGHT_FRACTION = 20,
    parameter BITS = 16,
    parameter FRACTION = 12
) (
    input  wire                   clk,
    input  wire                   load,
    input  wire [WEIGHT_BITS-1:0] loaded,
    input  wire                   update,
    input  wire [WEIGHT_BITS-1:0] updated,
    output wire [WEIGHT_BITS-1:0] wide,
    output wire [BITS-1:0]        y
);
    reg [WEIGHT_BITS-1:0] stored;

    always @(posedge clk) stored <= load ? loaded : wide;

    assign wide = update ? updated : stored;
    nc_round #(.EXACT_BITS(WEIGHT_BITS), .DROP(WEIGHT_FRACTION - FRACTION), .BITS(BITS)) round (.exact(wide), .y(y));
endmodule
