// The host link: two streams, on each of which data moves at a rising edge when both valid and ready are high.
`default_nettype none

// Gathers commands of 32 bits, least significant part first.
module link_in #(
    parameter BYTES = 1  // 1, 2 or 4
) (
    input  wire               clk,
    input  wire               rst,
    input  wire [8*BYTES-1:0] data,
    input  wire               valid,
    output wire               ready,
    output reg  [       31:0] word,
    output wire               full,
    input  wire               take
);
  reg [2:0] held;
  wire arrives = valid && ready;
  assign full  = held[2];
  assign ready = !rst && (!full || take);

  always @(posedge clk) begin
    if (arrives) begin
      word <= word >> 8 * BYTES;
      word[31-:8*BYTES] <= data;
    end
    held <= rst ? 3'd0 : (take ? 3'd0 : held) + (arrives ? BYTES[2:0] : 3'd0);
  end
endmodule

// Sends a reply, least significant byte first, while later commands go on.
module link_out #(
    parameter BYTES = 28
) (
    input  wire               clk,
    input  wire               rst,
    input  wire               load,
    input  wire [8*BYTES-1:0] reply,
    input  wire [        7:0] length,
    output wire [        7:0] data,
    output wire               valid,
    input  wire               ready,
    output wire               last
);
  reg [8*BYTES-1:0] rest;
  reg [7:0] left;
  wire leaves = valid && ready;
  assign data  = rest[7:0];
  assign valid = left != 0;
  assign last  = leaves && left == 1;

  always @(posedge clk) begin
    if (load) begin
      rest <= reply;
      left <= length;
    end else if (leaves) begin
      rest <= rest >> 8;
      left <= left - 1'b1;
    end
    if (rst) left <= 0;
  end
endmodule
