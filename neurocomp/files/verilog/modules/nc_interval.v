// Lets an automaton that is ready fire, but only once in INTERVAL ticks. Each page starts afresh.
module nc_interval #(
    parameter INTERVAL = 2,
    parameter AT_ENTRY = 0  // whether it can fire in the very tick in which a row enters
) (
    input  wire clk,
    input  wire rst,
    input  wire page_done,
    input  wire ready,
    output wire fire
);
    localparam REST_BITS = $clog2(INTERVAL);
    localparam [63:0] FULL_REST = INTERVAL - 1;
    reg [REST_BITS-1:0] rest;

    always @(posedge clk)
        if (rst) rest <= 0;
        else if (fire && (AT_ENTRY != 0 || !page_done)) rest <= FULL_REST[REST_BITS-1:0];
        else if (page_done) rest <= 0;
        else if (rest != 0) rest <= rest - 1'b1;

    assign fire = ready && (rest == 0 || (AT_ENTRY != 0 && page_done));
endmodule
