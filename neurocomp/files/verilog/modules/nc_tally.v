// Whether a token is waiting. With AT_ONCE, it counts from the tick in which it is put; else from the next.
module nc_tally #(
    parameter IN_FLIGHT = 1,
    parameter AT_ONCE = 1
) (
    input  wire clk,
    input  wire rst,
    input  wire put,
    input  wire take,
    output wire y
);
    reg [$clog2(IN_FLIGHT + 1)-1:0] count;

    always @(posedge clk)
        if (rst) count <= 0;
        else if (put && !take) count <= count + 1'b1;
        else if (take && !put) count <= count - 1'b1;

    generate
        if (AT_ONCE != 0) begin : now
            assign y = count != 0 || put;
        end else begin : later
            assign y = count != 0;
        end
    endgenerate
endmodule
