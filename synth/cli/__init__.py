"""What the user typed or stored: options and spec files."""
