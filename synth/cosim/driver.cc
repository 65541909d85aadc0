// The loop that clocks synth.cosim.transactor.Transactor under CXXRTL. WEIGHT_MEMORIES lists the core's
// weight memories in order, if it has any. Words are copied as bytes, so the host must be little-endian.
#include <cstring>

#include "clock.h"

template <class Port> static int64_t peek(const Port &port) { return now(port).template get<uint32_t>(); }

template <size_t Bits> static size_t copy_row(const value<Bits> &row, uint8_t *bytes) {
    if (bytes) std::memcpy(bytes, row.data, sizeof row.data);
    return sizeof row.data;
}

// The memories may differ in width, and so in type.
static size_t copy_stored_row(size_t, uint8_t *) { return 0; }
template <class Memory, class... Others>
static size_t copy_stored_row(size_t row, uint8_t *bytes, Memory &memory, Others &...others) {
    if (row < memory.depth) return copy_row(memory[row], bytes);
    return copy_stored_row(row - memory.depth, bytes, others...);
}

extern "C" {

Top *create() { return new Top; }

void destroy(Top *top) { delete top; }

int64_t violation(Top *top) { return peek(top->p_violation); }

// The arrays are the fields of Commands and Observation. Returns how many outputs arrived.
int64_t run(Top *top, int64_t count, const int64_t *kinds, const uint8_t *words, const int64_t *gaps,
            int64_t *taken_at, int64_t wanted, const int64_t *holds, uint8_t *results, int64_t *saturated,
            int64_t *given_at) {
    const size_t word_bytes = top->p_word.bits / 8, result_bytes = top->p_result.bits / 8;
    int64_t taken = 0, given = 0;
    for (int64_t clock = 0; (taken < count || given < wanted) && !peek(top->p_violation); clock++) {
        if (taken < count) std::memcpy(top->p_word.data, words + taken * word_bytes, word_bytes);
        top->p_command.set<uint32_t>(taken < count ? kinds[taken] : 0);
        top->p_gap.set<uint32_t>(taken < count ? gaps[taken] : 0);
        top->p_hold.set<uint32_t>(given < wanted ? holds[given] : 0);
        tick(top);
        if (peek(top->p_took)) taken_at[taken++] = clock;
        if (peek(top->p_gave) && given < wanted) {
            std::memcpy(results + given * result_bytes, now(top->p_result).data, result_bytes);
            saturated[given] = peek(top->p_saturated);
            given_at[given++] = clock;
        }
    }
    return given;
}

// Returns the size of a row in bytes, and copies it unless `bytes` is null.
size_t weight_row(Top *top, size_t row, uint8_t *bytes) {
#ifdef WEIGHT_MEMORIES
    return copy_stored_row(row, bytes, WEIGHT_MEMORIES);
#else
    return copy_row(now(top->p_weight__register), bytes);
#endif
}
}
