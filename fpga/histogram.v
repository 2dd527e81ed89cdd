// Sums c log2(c) over the cells of a histogram as it grows, a sample at every clock, with no multiplier.
// A signal's digit counts the clocks since its command was taken.
//
// Samples come in groups, and each group has a histogram of its own. A sample's base is the number of
// samples before its group. A cell holds its count plus that base, so what an earlier group has left
// is at most the base and reads as zero. Only the end of a sum wipes the cells.
`default_nettype none

module histogram (
    input  wire        clk,
    input  wire        rst,
    // Fills the table of what one more sample adds to a cell of each count.
    input  wire        store,
    input  wire [10:0] store_count,
    input  wire [19:0] store_step,
    input  wire        count1,
    input  wire [10:0] base1,
    // With finish1 this is the highest bin that needs wiping.
    input  wire [ 9:0] bin1,
    input  wire        finish1,
    output reg         finish5,
    output reg  [31:0] total,
    output wire        busy
);
  (* no_rw_check *) reg [10:0] cells[0:1023];
  (* no_rw_check *) reg [19:0] steps[0:2047];

  reg count2, count3, count4, count5, finish2, finish3, finish4, wiping, again3;
  reg [9:0] bin2, bin3;
  reg [10:0] base2, base3, stored3, written4, before4;
  reg [19:0] step5;

  // A sample that follows one of the same bin has read the cell while it was being written.
  wire [10:0] cell3 = again3 ? written4 : stored3;
  wire fresh3 = cell3 < base3;
  wire [10:0] next3 = fresh3 ? base3 + 1'b1 : cell3 + 1'b1;
  assign busy = finish1 || finish2 || wiping;

  always @(posedge clk) begin
    {count2, finish2, bin2, base2} <= {count1, finish1, bin1, base1};

    {count3, finish3, base3} <= {count2, finish2, base2};
    bin3 <= wiping ? bin3 - 1'b1 : bin2;
    wiping <= finish2 || wiping && bin3 != 0;
    stored3 <= cells[bin2];
    again3 <= count3 && bin3 == bin2;

    if (count3 || wiping) cells[bin3] <= wiping ? 11'd0 : next3;
    {count4, finish4, written4} <= {count3, finish3, next3};
    before4 <= fresh3 ? 11'd0 : cell3 - base3;

    if (store) steps[store_count] <= store_step;
    {count5, finish5} <= {count4, finish4};
    step5 <= steps[before4];

    if (finish5) total <= 0;
    else if (count5) total <= total + {12'b0, step5};

    if (rst) {finish2, finish3, finish4, finish5, wiping} <= 0;
  end
endmodule
