// The loop that clocks synth.cosim.bench.Bench under CXXRTL. WEIGHT_MEMORIES lists the core's weight
// memories in order, if it has any.
#include "operators.h"

#include "bench.cc"

using Bench = cxxrtl_design::p_bench;

template <size_t Bits> static const value<Bits> &now(const value<Bits> &port) { return port; }
template <size_t Bits> static const value<Bits> &now(const wire<Bits> &port) { return port.curr; }
template <class Port> static int64_t peek(const Port &port) { return now(port).template get<uint64_t>(); }

template <size_t Bits> static size_t copy_row(const value<Bits> &row, uint32_t *chunks) {
    if (chunks) std::copy_n(row.data, row.chunks, chunks);
    return row.chunks;
}

static void tick(Bench *bench) {
#ifdef SETTLES_AT_ONCE
    // Nothing happens on a falling edge, so present every evaluation with a rising one.
    bench->prev_p_clk.set(false);
    bench->p_clk.set(true);
    bench->Bench::eval();
    bench->Bench::commit();
#else
    for (bool level : {false, true}) {
        bench->p_clk.set(level);
        bench->step();
    }
#endif
}

extern "C" {

Bench *create() { return new Bench; }

void destroy(Bench *bench) { delete bench; }

int64_t run(Bench *bench, int64_t count, const int64_t *commands, const int64_t *gaps, int64_t *taken_at,
            int64_t wanted, const int64_t *holds, int64_t *results, int64_t *given_at, int64_t *arrived) {
    int64_t taken = 0, given = 0;
    for (int64_t clock = 0; (taken < count || given < wanted) && !peek(bench->p_fault); clock++) {
        bench->p_command.set<uint64_t>(taken < count ? commands[taken] : 0);
        bench->p_gap.set<uint32_t>(taken < count ? gaps[taken] : 0);
        bench->p_hold.set<uint32_t>(given < wanted ? holds[given] : 0);
        tick(bench);
        if (peek(bench->p_took)) taken_at[taken++] = clock;
        if (peek(bench->p_gave) && given < wanted) {
            results[given] = peek(bench->p_result);
            given_at[given++] = clock;
        }
    }
    *arrived = given;
    return peek(bench->p_fault);
}

// Returns the number of 32-bit chunks in a row, and copies them unless `chunks` is null.
size_t weight_row(Bench *bench, size_t row, uint32_t *chunks) {
#ifdef WEIGHT_MEMORIES
    for (auto *memory : {WEIGHT_MEMORIES}) {
        if (row < memory->depth) return copy_row((*memory)[row], chunks);
        row -= memory->depth;
    }
    return 0;
#else
    return copy_row(now(bench->p_weight__register), chunks);
#endif
}
}
