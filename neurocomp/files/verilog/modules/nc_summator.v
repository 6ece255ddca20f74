// A summator: the exact sum, limited once. A term is subtracted if its bit in MINUS is set.
// The first term, and its bit, are written on the left.
module nc_summator #(
    parameter TERMS = 2,
    parameter [TERMS-1:0] MINUS = 0,
    parameter BITS = 16,
    parameter LATENCY = 1
) (
    input  wire                  clk,
    input  wire                  rst,
    input  wire                  fire,
    input  wire [TERMS*BITS-1:0] terms,
    output wire                  valid,
    output wire [BITS-1:0]       y
);
    localparam SPARE = $clog2(TERMS + 1);
    reg [SPARE+BITS-1:0] sum, term;
    wire [BITS-1:0] result;
    integer i;

    always @* begin
        sum = 0;
        for (i = 0; i < TERMS; i = i + 1) begin
            term = {{SPARE{terms[i*BITS+BITS-1]}}, terms[i*BITS +: BITS]};
            sum = MINUS[i] ? sum - term : sum + term;
        end
    end

    nc_round #(.EXACT_BITS(SPARE + BITS), .BITS(BITS)) limit (.exact(sum), .y(result));
    nc_latency #(.BITS(BITS), .LATENCY(LATENCY)) delay (
        .clk(clk), .rst(rst), .fire(fire), .result(result), .valid(valid), .y(y)
    );
endmodule
