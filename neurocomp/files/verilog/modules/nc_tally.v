// Counts the tokens that wait at a port. With BYPASS, one can be taken in the tick in which it is put.
module nc_tally #(
    parameter DEPTH = 1,
    parameter BYPASS = 0
) (
    input  wire clk,
    input  wire rst,
    input  wire put,
    input  wire take,
    output wire valid
);
    reg [$clog2(DEPTH + 1)-1:0] count;

    always @(posedge clk)
        if (rst) count <= 0;
        else if (put && !take) count <= count + 1'b1;
        else if (take && !put) count <= count - 1'b1;

    assign valid = count != 0 || (BYPASS != 0 && put);
endmodule
