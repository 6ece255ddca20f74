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

    function [SPARE+BITS-1:0] sum_of(input [TERMS*BITS-1:0] all_terms);
        reg [SPARE+BITS-1:0] term;
        integer i;
        begin
            sum_of = 0;
            for (i = 0; i < TERMS; i = i + 1) begin
                term = {{SPARE{all_terms[i*BITS+BITS-1]}}, all_terms[i*BITS +: BITS]};
                sum_of = MINUS[i] ? sum_of - term : sum_of + term;
            end
        end
    endfunction

    wire [BITS-1:0] result;

    nc_round #(.EXACT_BITS(SPARE + BITS), .BITS(BITS)) limit (.exact(sum_of(terms)), .y(result));
    nc_latency #(.BITS(BITS), .LATENCY(LATENCY)) delay (
        .clk(clk), .rst(rst), .fire(fire), .result(result), .valid(valid), .y(y)
    );
endmodule
