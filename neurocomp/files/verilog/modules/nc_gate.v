// Admits rows: at most IN_FLIGHT at a time, and after a page's last row none until `reopen`.
// A page ends with `row_last` or with its PAGE-th row. A row may enter in the tick in which another leaves.
module nc_gate #(
    parameter IN_FLIGHT = 1,
    parameter PAGE = 65536
) (
    input  wire                        clk,
    input  wire                        rst,
    input  wire                        row_valid,
    input  wire                        row_last,
    input  wire                        leave,
    input  wire                        reopen,
    output wire                        row_ready,
    output wire                        enter,
    output wire                        page_done,
    output reg  [$clog2(PAGE + 1)-1:0] page_rows
);
    localparam COUNT_BITS = $clog2(IN_FLIGHT + 1), ROW_BITS = $clog2(PAGE + 1);
    localparam [31:0] MOST = IN_FLIGHT, FULL_PAGE = PAGE;
    reg [COUNT_BITS-1:0] count;
    reg closed;
    wire [ROW_BITS-1:0] next_rows = closed ? 1 : page_rows + 1'b1;

    always @(posedge clk)
        if (rst) begin
            count <= 0;
            closed <= 0;
            page_rows <= 0;
        end else begin
            if (enter != leave) count <= enter ? count + 1'b1 : count - 1'b1;
            if (enter) begin
                page_rows <= next_rows;
                closed <= row_last || next_rows == FULL_PAGE[ROW_BITS-1:0];
            end else if (closed && reopen) begin
                page_rows <= 0;
                closed <= 0;
            end
        end

    assign row_ready = !rst && (closed ? reopen : count != MOST[COUNT_BITS-1:0] || leave);
    assign enter = row_valid && row_ready;
    assign page_done = closed && leave && count == 1;
endmodule
