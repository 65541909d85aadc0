// An I2S master for a stereo converter in each direction. A frame lasts 1,024 clocks: 256 cycles of mclk
// and 64 of sclk. The left channel comes first, while lrck is low, and a word starts one sclk after lrck
// changes. Only the top 16 bits of each word are used.
`timescale 1ns / 1ps

module i2s (
  input  wire        clk,

  output wire        mclk,
  output wire        sclk,
  output wire        lrck,
  input  wire        adc_data,
  output wire        dac_data,

  // In the one clock in which frame_ends is high, the words of that frame are whole,
  // and those for the next frame are taken.
  output wire        frame_ends,
  output wire [15:0] adc_left,
  output wire [15:0] adc_right,
  input  wire [15:0] dac_left,
  input  wire [15:0] dac_right
);
  reg [9:0] phase = 0;
  reg [63:0] received = 0, to_send = 0;

  wire sclk_rises = phase[3:0] == 4'd7;
  wire sclk_falls = phase[3:0] == 4'd15;

  assign mclk = phase[1];
  assign sclk = phase[3];
  assign lrck = phase[9];
  assign frame_ends = &phase;

  assign adc_left = received[62:47];
  assign adc_right = received[30:15];
  assign dac_data = to_send[63];

  always @(posedge clk) begin
    phase <= phase + 1'b1;
    if (sclk_rises) received <= {received[62:0], adc_data};
    if (frame_ends) to_send <= {1'b0, dac_left, 15'd0, 1'b0, dac_right, 15'd0};
    else if (sclk_falls) to_send <= to_send << 1;
  end
endmodule
