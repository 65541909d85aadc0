"""What ``design`` explores: candidates, their trials and the choice among them."""
