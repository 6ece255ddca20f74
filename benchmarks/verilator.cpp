// Drives the exported chip through its ports, as a host would: one page, with a row offered in every tick.
#include <cstdint>
#include <cstring>

#include "Vchip.h"

namespace {
Vchip* chip;

void tick() {
    chip->clk = 1;
    chip->eval();
    chip->clk = 0;
}

int64_t signed_sum(uint64_t bits) { return static_cast<int64_t>(bits << (64 - SUM_BITS)) >> (64 - SUM_BITS); }
}

extern "C" void load(const int16_t* weights, int count) {
    chip = new Vchip;
    chip->rst = 1;
    chip->eval();
    tick();
    chip->rst = 0;
    chip->load = 1;
    for (int address = 0; address < count; ++address) {
        chip->address = address;
        chip->load_weight = weights[address];
        chip->eval();
        tick();
    }
    chip->load = 0;
}

// Returns the page's ticks.
extern "C" long run(const int16_t* x, const int16_t* t, long rows, int64_t* loss) {
    for (long ticks = 0, row = 0;; ++ticks) {
        chip->row_valid = row < rows;
        if (row < rows) {
            chip->row_last = row == rows - 1;
            std::memcpy(&chip->in_x, x + row * INPUTS, INPUTS * sizeof *x);
            std::memcpy(&chip->in_t, t + row * TARGETS, TARGETS * sizeof *t);
        }
        chip->eval();
        row += chip->row_valid && chip->row_ready;
        const bool done = chip->page_done;
        *loss = signed_sum(chip->loss);
        tick();
        if (done) return ticks;
    }
}

extern "C" void read_gradient(int64_t* gradient, int count) {
    for (int address = 0; address < count; ++address) {
        chip->address = address;
        chip->eval();
        gradient[address] = signed_sum(chip->gradient);
    }
}
