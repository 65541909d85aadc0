"""From a request to files: simulation, HDL export, place and route, and reports."""
