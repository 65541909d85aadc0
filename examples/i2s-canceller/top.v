// An echo canceller on the iCEBreaker, with a Pmod I2S2 in PMOD 1A. No board has run it.
//
// Line in has the far end x on the left and the microphone d on the right. Two frames later, line out has
// e, the microphone without its echo, on the left, and y, the echo that was removed, on the right.
`timescale 1ns / 1ps

module top (
  input  wire clk,  // 12 MHz, which gives 11,718.75 frames a second

  output wire dac_mclk,
  output wire dac_lrck,
  output wire dac_sclk,
  output wire dac_data,

  output wire adc_mclk,
  output wire adc_lrck,
  output wire adc_sclk,
  input  wire adc_data,

  output wire red_led_n  // lit once a value has saturated
);
  // An iCE40's block RAM reads as zero for 3 us after configuration, so the first reset lasts 21 us.
  reg [8:0] age = 0;
  wire rst = !age[8];
  always @(posedge clk) if (rst) age <= age + 1'b1;

  wire frame_ends;
  wire [15:0] x, d;
  reg [15:0] e = 0, y = 0;

  i2s codec (
    .clk(clk),
    .mclk(dac_mclk),
    .sclk(dac_sclk),
    .lrck(dac_lrck),
    .adc_data(adc_data),
    .dac_data(dac_data),
    .frame_ends(frame_ends),
    .adc_left(x),
    .adc_right(d),
    .dac_left(e),
    .dac_right(y)
  );

  assign {adc_mclk, adc_sclk, adc_lrck} = {dac_mclk, dac_sclk, dac_lrck};

  reg [31:0] sample = 0;
  reg sample_valid = 0;
  wire [31:0] result;
  wire sample_ready, result_valid, saturated;

  // The core takes a sample and answers it within one frame, so neither side needs a queue.
  always @(posedge clk) begin
    if (frame_ends) sample <= {d, x};
    sample_valid <= frame_ends || (sample_valid && !sample_ready);
    if (result_valid) {y, e} <= result;
  end

  canceller core (
    .clk(clk),
    .rst(rst),
    .s_axis_tdata(sample),
    .s_axis_tvalid(sample_valid),
    .s_axis_tready(sample_ready),
    .m_axis_tdata(result),
    .m_axis_tvalid(result_valid),
    .m_axis_tready(1'b1),
    .freeze(1'b0),
    .saturated(saturated)
  );

  assign red_led_n = !saturated;
endmodule
