// Clocks the self-test and returns its LEDs: bit 0 is the pass and bit 1 the failure.
#include <memory>

#include "clock.h"

extern "C" int verdict(long long clocks) {
    auto top = std::make_unique<Top>();
    // One more, because an output may show a register's value only at the next evaluation.
    for (long long clock = 0; clock <= clocks; clock++) tick(top.get());
    return now(top->p_passed).get<bool>() | now(top->p_failed).get<bool>() << 1;
}
