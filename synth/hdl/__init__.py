"""One word-level netlist of an Amaranth design, and its printers for Verilog and VHDL."""
