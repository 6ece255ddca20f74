// Keeps a port's tokens, oldest first, until its automaton fires. One can be taken in the tick in which it is put.
module nc_mailbox #(
    parameter BITS = 16,
    parameter IN_FLIGHT = 1
) (
    input  wire            clk,
    input  wire            rst,
    input  wire            put,
    input  wire [BITS-1:0] a,
    input  wire            take,
    output wire            valid,
    output wire [BITS-1:0] y
);
    wire [BITS-1:0] oldest;
    wire holds;

    nc_queue #(.DEPTH(IN_FLIGHT)) tokens (.clk(clk), .rst(rst), .put(put), .a(a), .take(take), .y(oldest));
    nc_tally #(.AT_ONCE(0)) tally (.clk(clk), .rst(rst), .put(put), .take(take), .y(holds));

    assign valid = holds || put;
    assign y = holds ? oldest : a;
endmodule
