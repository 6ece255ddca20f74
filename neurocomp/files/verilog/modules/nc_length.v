// How many binary digits an unsigned number has, found by halving.
module nc_length #(
    parameter SIZE_BITS = 64
) (
    input  wire [SIZE_BITS-1:0] size,
    output wire signed [31:0]   y
);
    function integer length_of(input [SIZE_BITS-1:0] number);
        reg [SIZE_BITS-1:0] rest;
        integer level;
        begin
            rest = number;
            length_of = 0;
            for (level = $clog2(SIZE_BITS) - 1; level >= 0; level = level - 1)
                if (rest >> (1 << level) != 0) begin
                    rest = rest >> (1 << level);
                    length_of = length_of | 1 << level;
                end
            if (rest[0]) length_of = length_of + 1;
        end
    endfunction

    assign y = length_of(size);
endmodule
