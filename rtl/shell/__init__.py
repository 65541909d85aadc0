"""What surrounds a datapath: its ports, the stream handshakes and the register port."""
