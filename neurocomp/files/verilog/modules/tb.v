// Runs the chip beside the emulator's record, and prints PASS or the first mismatch.
//
//     iverilog -g2012 -s tb *.v && vvp a.out
//
// weights.hex   one weight for each address
// rows.txt      one row a line: @ROW_FIELDS@
// expected.txt  one fact a line: the tick, a port, an index, and the number of steps that it must show.
//               For a port that is one signal, the index is the row or the page; in all other ticks it must be low.
`ifndef SYNTHESIS
`define TB_CAN_RUN
`endif
`ifdef VERILATOR
`ifndef VERILATOR_TIMING
`undef TB_CAN_RUN
`endif
`endif

`ifdef TB_CAN_RUN
/* verilator lint_off WIDTH */
module tb;
    localparam BITS = @BITS@, ROW_LENGTH = @ROW_LENGTH@, SIGNALS = @SIGNAL_COUNT@;

@PORTS@

    wire row_enters = row_valid && row_ready;
    wire [SIGNALS-1:0] signals = {@SIGNALS@};
    reg [SIGNALS-1:0] wanted_signals;
    reg [8*128-1:0] port;
    reg [63:0] tick = 0, due;
    reg signed [63:0] wanted, found, number;
    reg [ROW_LENGTH*BITS:0] row;
    reg entered;
    integer rows_file, expected_file, index, line = 0, values = 0, i;

    task pulse;
        begin
            #1 clk = 1;
            #1 clk = 0;
        end
    endtask

    task read_number;
        if ($fscanf(rows_file, "%d", number) != 1) $fatal(1, "FAIL: rows.txt ends in the middle of a row");
    endtask

    task offer_row;
        begin
            row_valid = $fscanf(rows_file, "%d", number) == 1;
            if (row_valid) begin
                row_last = number;
@READ_PASS@
                for (i = 0; i < ROW_LENGTH; i = i + 1) begin
                    read_number;
                    row[i*BITS +: BITS] = number;
                end
@SET_INPUTS@
            end
        end
    endtask

    task read_fact;
        begin
            line = line + 1;
            if ($fscanf(expected_file, "%d %s %d %d", due, port, index, wanted) != 4 || (due >= tick) !== 1)
                $fatal(1, "FAIL: line %0d of expected.txt is missing or damaged", line);
        end
    endtask

    task compare(input integer fraction_bits);
        begin
            values = values + 1;
            if (found !== wanted)
                $fatal(1, "FAIL at tick %0d: %0s[%0d] is %0d (%g), but line %0d of expected.txt has %0d (%g)",
                    tick, port, index, found, found / 2.0 ** fraction_bits, line, wanted, wanted / 2.0 ** fraction_bits);
        end
    endtask

    task require_signal(input integer signal);
        begin
            wanted_signals[signal] = 1;
            if (signals[signal] !== wanted)
                $fatal(1, "FAIL at tick %0d: %0s is %b, but line %0d of expected.txt has %0d for number %0d",
                    tick, port, signals[signal], line, wanted, index);
        end
    endtask

    task forbid_signal(input integer signal, input [8*16-1:0] name);
        if (!wanted_signals[signal] && signals[signal] !== 0)
            $fatal(1, "FAIL at tick %0d: %0s is %b, but expected.txt has nothing of it", tick, name, signals[signal]);
    endtask

    task check_tick;
        begin
            wanted_signals = 0;
            while (due == tick && port != "end") begin
                case (port)
@CHECKS@
                    default: $fatal(1, "FAIL: line %0d of expected.txt names no port", line);
                endcase
                read_fact;
            end
@FORBIDDEN@
        end
    endtask

    initial begin
        if ($test$plusargs("vcd")) begin
            $dumpfile("tb.vcd");
            $dumpvars(1, chip);
        end
        rows_file = $fopen("rows.txt", "r");
        expected_file = $fopen("expected.txt", "r");
        if (rows_file == 0 || expected_file == 0) $fatal(1, "FAIL: run this in the folder that holds expected.txt");
        rst = 1;
        pulse;
        rst = 0;
@LOAD@
        offer_row;
        read_fact;
        #1 check_tick;
        while (due != tick) begin
            entered = row_enters;
            pulse;
            tick = tick + 1;
            if (entered) offer_row;
            #1 check_tick;
        end
        if (wanted !== values || index !== 0 || row_valid)
            $fatal(1, "FAIL: the last line of expected.txt counts %0d values, but there were %0d", wanted, values);
        $display("PASS: %0d values and %0d ticks equal the emulator's", values, tick);
        $finish(0);
    end
endmodule
`endif
