// Clocks the self-test and returns its LEDs: bit 0 is the pass and bit 1 the failure.
#include <memory>

#include "selftest.cc"

extern "C" int verdict(long long clocks) {
  auto top = std::make_unique<cxxrtl_design::p_selftest>();
  for (long long clock = 0; clock < clocks; ++clock) {
    top->p_clk.set(false);
    top->step();
    top->p_clk.set(true);
    top->step();
  }
  top->step();
  return top->p_passed.get<bool>() | top->p_failed.get<bool>() << 1;
}
