// Delivers a result LATENCY ticks after its automaton fires. A new firing may come in every tick.
// Unless LATENCY is 0, the result then stays until the next one arrives.
module nc_latency #(
    parameter BITS = 16,
    parameter LATENCY = 1,
    parameter IN_FLIGHT = 1
) (
    input  wire            clk,
    input  wire            rst,
    input  wire            fire,
    input  wire [BITS-1:0] result,
    output wire            valid,
    output wire [BITS-1:0] y
);
    generate
        if (LATENCY == 0) begin : instant
            wire unused = &{1'b0, clk, rst};
            assign valid = fire;
            assign y = result;
        end else if (LATENCY == 1) begin : one_stage
            reg busy;
            reg [BITS-1:0] stage;
            always @(posedge clk) begin
                busy <= fire && !rst;
                if (fire) stage <= result;
            end
            assign valid = busy;
            assign y = stage;
        end else if (LATENCY <= 64) begin : pipeline
            reg [LATENCY-1:0] busy;
            reg [LATENCY*BITS-1:0] stages;
            always @(posedge clk) begin
                busy <= rst ? 0 : {busy[LATENCY-2:0], fire};
                stages <= {stages[(LATENCY-1)*BITS-1:0], fire ? result : stages[BITS-1:0]};
            end
            assign valid = busy[LATENCY-1];
            assign y = stages[LATENCY*BITS-1 -: BITS];
        end else begin : timetable
            // So long a pipeline would be nearly empty, so each result waits beside the tick in which it is due.
            localparam TICK_BITS = $clog2(LATENCY + 1);
            localparam [63:0] WAIT = LATENCY;
            reg [TICK_BITS-1:0] now;
            reg [BITS-1:0] delivered;
            wire [TICK_BITS-1:0] due;
            wire [BITS-1:0] oldest;
            wire waiting;
            always @(posedge clk) begin
                now <= rst ? 0 : now + 1'b1;
                delivered <= y;
            end
            nc_queue #(.BITS(TICK_BITS + BITS), .DEPTH(IN_FLIGHT)) results (
                .clk(clk), .rst(rst), .put(fire), .a({now + WAIT[TICK_BITS-1:0], result}),
                .take(valid), .y({due, oldest})
            );
            nc_tally #(.AT_ONCE(0)) tally (.clk(clk), .rst(rst), .put(fire), .take(valid), .y(waiting));
            assign valid = waiting && due == now;
            assign y = valid ? oldest : delivered;
        end
    endgenerate
endmodule
