// The whole design between two converters that see nothing but its I2S pins.
//
// Each line of line_in.hex is one frame: 24 bits of the left channel, then 24 of the right.
// line_out.hex gets what the line-out converter receives, in the same form.
`timescale 1ns / 1ps

module top_tb;
  reg clk = 0;
  always #41.667 clk = !clk;

  wire dac_mclk, dac_lrck, dac_sclk, dac_data, adc_mclk, adc_lrck, adc_sclk, red_led_n;
  reg adc_data = 0;

  top dut (
    .clk(clk),
    .dac_mclk(dac_mclk),
    .dac_lrck(dac_lrck),
    .dac_sclk(dac_sclk),
    .dac_data(dac_data),
    .adc_mclk(adc_mclk),
    .adc_lrck(adc_lrck),
    .adc_sclk(adc_sclk),
    .adc_data(adc_data),
    .red_led_n(red_led_n)
  );

  integer line_in, line_out;
  initial begin
    line_in = $fopen("line_in.hex", "r");
    line_out = $fopen("line_out.hex", "w");
    if (line_in == 0) $fatal(1, "FAIL: cannot read line_in.hex");
  end

  // The line-in converter notices lrck at a rising sclk, and sends a bit at each falling one.
  reg [47:0] frame_in;
  reg [23:0] word_in = 0;
  reg adc_was_right = 1;
  always @(posedge adc_sclk) begin
    adc_was_right <= adc_lrck;
    word_in <= word_in << 1;
    if (adc_was_right && !adc_lrck) begin
      if ($fscanf(line_in, "%h", frame_in) != 1) begin
        $fclose(line_out);
        $display("DONE: the red LED is %0s", red_led_n ? "dark" : "lit");
        $finish;
      end
      word_in <= frame_in[47:24];
    end
    if (!adc_was_right && adc_lrck) word_in <= frame_in[23:0];
  end
  always @(negedge adc_sclk) adc_data <= word_in[23];

  // The line-out converter takes the 24 bits that follow the one in which it notices lrck.
  reg [47:0] frame_out = 0;
  reg dac_was_right = 1;
  integer bits_taken = 0;
  always @(posedge dac_sclk) begin
    dac_was_right <= dac_lrck;
    bits_taken <= dac_was_right != dac_lrck ? 0 : bits_taken + 1;
    if (dac_was_right == dac_lrck && bits_taken < 24) frame_out <= {frame_out[46:0], dac_data};
    if (dac_lrck && bits_taken == 24) $fdisplay(line_out, "%h", frame_out);
  end

  // Both converters need 256 cycles of mclk in a frame.
  integer mclk_cycles = 0, frames = 0;
  always @(posedge dac_mclk) mclk_cycles <= mclk_cycles + 1;
  always @(negedge dac_lrck) begin
    if (mclk_cycles != 0) frames = frames + 1;
    if (mclk_cycles != 256 * frames || adc_mclk !== dac_mclk) $fatal(1, "FAIL: mclk is not 256 times lrck");
  end
endmodule
