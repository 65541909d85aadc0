// The design that Yosys wrote, whose top module is `top`, and one cycle of its clock.
#include "operators.h"

#include "design.cc"

using Top = cxxrtl_design::p_top;

// CXXRTL makes a port a value or a wire, as it sees fit.
template <size_t Bits> static const value<Bits> &now(const value<Bits> &port) { return port; }
template <size_t Bits> static const value<Bits> &now(const wire<Bits> &port) { return port.curr; }

static void tick(Top *top) {
#ifdef SETTLES_AT_ONCE
    // Nothing happens on a falling edge, so present every evaluation with a rising one.
    top->prev_p_clk.set(false);
    top->p_clk.set(true);
    top->Top::eval();
    top->Top::commit();
#else
    for (bool level : {false, true}) {
        top->p_clk.set(level);
        top->step();
    }
#endif
}
