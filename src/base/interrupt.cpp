#include "base/interrupt.hpp"

#include <algorithm>
#include <atomic>
#include <thread>

namespace envpack {
namespace {

std::atomic<int> caught_signal{0};
std::atomic<int> uninterruptible_scopes{0};

} // namespace

void note_interrupt(int signal) {
    caught_signal = signal;
}

int noted_interrupt() {
    return caught_signal;
}

bool interrupted() {
    return caught_signal != 0 && uninterruptible_scopes == 0;
}

void throw_if_interrupted() {
    if (interrupted()) {
        throw Interrupted();
    }
}

void interruptible_sleep(std::chrono::milliseconds duration) {
    constexpr std::chrono::milliseconds step(50);
    for (; duration.count() > 0; duration -= step) {
        throw_if_interrupted();
        std::this_thread::sleep_for(std::min(duration, step));
    }
}

Uninterruptible::Uninterruptible() {
    ++uninterruptible_scopes;
}

Uninterruptible::~Uninterruptible() {
    --uninterruptible_scopes;
}

} // namespace envpack
