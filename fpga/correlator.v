// The whole design: four multiply-accumulate lanes and a histogram unit behind a host link.
// It takes a command at every clock, if the link is wide enough to bring one.
//
//   bits 31-28   the rest                     what it does
//   1 IDENTIFY                                replies with the 4 bytes of IDENTITY
//   2 SEEK       10-0 cursor                  sets the cursor
//   3 STORE      27-0 entry                   writes row cursor/4 of lane cursor%4, and moves the cursor on
//   4 STEP       19-0 step                    writes the histogram's step for the count cursor, and moves it on
//   5 MULTIPLY   24-16 row, 15-0 coefficient  each lane adds the coefficient times its entry in that row
//   6 SUMS                                    replies with each lane's sum in 7 bytes, and clears them
//   7 COUNT      24-14 cursor, 10-0 base      counts the entry that was stored at that cursor, as a bin
//   8 TOTAL      9-0 highest bin              replies with the histogram's sum in 4 bytes, and clears it and the cells
//
// Others do nothing. Reset clears no sum or memory: a host starts with SUMS and TOTAL.
`default_nettype none

module correlator #(
    parameter LINK_BYTES = 1
) (
    input  wire                    clk,
    input  wire                    rst,
    input  wire [8*LINK_BYTES-1:0] in_data,
    input  wire                    in_valid,
    output wire                    in_ready,
    output wire [             7:0] out_data,
    output wire                    out_valid,
    input  wire                    out_ready,
    // No command is waiting, and no reply is owed.
    output wire                    idle
);
  localparam LANES = 4, SUM_BYTES = 7, REPLY_BYTES = LANES * SUM_BYTES;
  localparam [31:0] IDENTITY = "PCA1";
  localparam [3:0] IDENTIFY = 1, SEEK = 2, STORE = 3, STEP = 4, MULTIPLY = 5, SUMS = 6, COUNT = 7, TOTAL = 8;

  wire [31:0] word;
  wire [3:0] op = word[31:28];
  wire full, busy, replied;
  reg owing;
  wire asks = op == IDENTIFY || op == SUMS || op == TOTAL;
  wire take = full && !busy && !(asks && owing);
  assign idle = !full && !owing;

  link_in #(LINK_BYTES) commands (.clk(clk), .rst(rst), .data(in_data), .valid(in_valid), .ready(in_ready), .word(word), .full(full), .take(take));

  // A digit, or a bit's index, counts the clocks since the command was taken.
  reg [10:0] cursor;
  reg [15:0] operand1;
  reg [4:1] add, sums;
  reg identify1, count1, finish1;

  always @(posedge clk) begin
    if (take && op == SEEK) cursor <= word[10:0];
    if (take && (op == STORE || op == STEP)) cursor <= cursor + 1'b1;
    operand1 <= word[15:0];
    add <= {add[3:1], take && op == MULTIPLY};
    sums <= {sums[3:1], take && op == SUMS};
    identify1 <= take && op == IDENTIFY;
    count1 <= take && op == COUNT;
    finish1 <= take && op == TOTAL;
    owing <= take && asks || owing && !replied;
    if (rst) {sums, identify1, finish1, owing} <= 0;
  end

  // The histogram unit reads only as much of an entry as a bin takes.
  /* verilator lint_off UNUSEDSIGNAL */
  wire [27:0] entry1[0:LANES-1];
  /* verilator lint_on UNUSEDSIGNAL */
  wire [8*REPLY_BYTES-1:0] lane_sums;

  genvar i;
  generate
    for (i = 0; i < LANES; i = i + 1) begin : lanes
      lane lane (
          .clk(clk),
          .store(take && op == STORE && cursor[1:0] == i),
          .store_row(cursor[10:2]),
          .store_entry(word[27:0]),
          .row(word[24:16]),
          .entry1(entry1[i]),
          .coefficient1(operand1),
          .add4(add[4]),
          .clear4(sums[4]),
          .sum(lane_sums[8*SUM_BYTES*i+:8*SUM_BYTES])
      );
    end
  endgenerate

  wire finish5;
  wire [31:0] total;

  histogram histogram (
      .clk(clk),
      .rst(rst),
      .store(take && op == STEP),
      .store_count(cursor),
      .store_step(word[19:0]),
      .count1(count1),
      .base1(operand1[10:0]),
      .bin1(finish1 ? operand1[9:0] : entry1[operand1[15:14]][9:0]),
      .finish1(finish1),
      .finish5(finish5),
      .total(total),
      .busy(busy)
  );

  link_out #(REPLY_BYTES) replies (
      .clk(clk),
      .rst(rst),
      .load(identify1 || sums[4] || finish5),
      .reply({lane_sums[8*REPLY_BYTES-1:32], identify1 ? IDENTITY : finish5 ? total : lane_sums[31:0]}),
      .length(sums[4] ? REPLY_BYTES[7:0] : 8'd4),
      .data(out_data),
      .valid(out_valid),
      .ready(out_ready),
      .last(replied)
  );
endmodule
