// One multiply-accumulate lane: a series' table, and the sum of its entries times the host's coefficients.
// It takes a term at every clock. A signal's digit counts the clocks since its command was taken.
`default_nettype none

module lane (
    input  wire               clk,
    input  wire               store,
    input  wire        [ 8:0] store_row,
    input  wire        [27:0] store_entry,
    input  wire        [ 8:0] row,
    output reg         [27:0] entry1,
    input  wire signed [15:0] coefficient1,
    input  wire               add4,
    input  wire               clear4,
    // Exact for up to 4,096 terms.
    output reg         [55:0] sum
);
  (* no_rw_check *) reg [27:0] entries[0:511];

  // An entry is multiplied in halves, each of which fits a multiplier of 16 by 16 bits. No product
  // is wider than its factors together, because yosys 0.23 fills the further bits of one with zeros, not its sign.
  reg signed [15:0] coefficient2;
  reg signed [13:0] high2;
  reg signed [14:0] low2;
  reg signed [29:0] high3;
  reg signed [30:0] low3;
  reg [43:0] product4;

  always @(posedge clk) begin
    if (store) entries[store_row] <= store_entry;
    entry1 <= entries[row];

    coefficient2 <= coefficient1;
    high2 <= entry1[27:14];
    low2 <= {1'b0, entry1[13:0]};

    high3 <= coefficient2 * high2;
    low3 <= coefficient2 * low2;

    product4 <= {high3, 14'b0} + {{13{low3[30]}}, low3};

    if (clear4) sum <= 0;
    else if (add4) sum <= sum + {{12{product4[43]}}, product4};
  end
endmodule
