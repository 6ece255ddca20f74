// Rounds off the DROP lowest bits of a number (or, if DROP is negative, appends zeros), then fits it into BITS.
module nc_round #(
    parameter EXACT_BITS = 32,
    parameter DROP = 0,
    parameter BITS = 16,
    parameter FLOOR = 0,  // 0: to nearest, ties to even
    parameter WRAP = 0    // 0: saturate
) (
    input  wire [EXACT_BITS-1:0] exact,
    output wire [BITS-1:0]       y
);
    localparam RIGHT = DROP > 0 ? DROP : 0;
    localparam LEFT = DROP < 0 ? -DROP : 0;
    localparam NEEDED = EXACT_BITS + LEFT > BITS + RIGHT ? EXACT_BITS + LEFT : BITS + RIGHT;
    localparam WIDE = NEEDED + 1;
    localparam [WIDE-1:0] ONE = 1;
    localparam [WIDE-1:0] UNDER_HALF = ((ONE << RIGHT) - ONE) >> 1;

    wire [WIDE-1:0] wide = {{(WIDE - EXACT_BITS){exact[EXACT_BITS-1]}}, exact} << LEFT;
    // A tie is carried upwards only from an odd number.
    wire [WIDE-1:0] nudge = FLOOR != 0 || RIGHT == 0 ? 0 : UNDER_HALF + {{(WIDE - 1){1'b0}}, wide[RIGHT]};
    wire [WIDE-1:0] rounded = $signed(wide + nudge) >>> RIGHT;
    wire negative = rounded[WIDE-1];
    wire fits = rounded[WIDE-1:BITS-1] == {(WIDE - BITS + 1){negative}};

    assign y = fits || WRAP != 0 ? rounded[BITS-1:0] : {negative, {(BITS - 1){!negative}}};
endmodule
