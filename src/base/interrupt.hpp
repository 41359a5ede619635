#pragma once

#include <chrono>
#include <exception>

namespace envpack {

/// Unwinds the stack after Ctrl-C, SIGTERM or SIGHUP, so that unfinished work removes itself. It is no
/// `Error`, because code that recovers from errors must let it pass.
struct Interrupted : std::exception {
    const char* what() const noexcept override { return "interrupted"; }
};

/// Turns those signals into a flag that long loops poll. A signal that is ignored (nohup) stays ignored.
void catch_interrupts();
/// Sets that flag to the signal's number, and reads it.
void note_interrupt(int signal);
int noted_interrupt();
bool interrupted();
void throw_if_interrupted();
void interruptible_sleep(std::chrono::milliseconds duration);
/// Dies of the signal that was caught, as the calling shell expects.
[[noreturn]] void die_of_interrupt();

/// Hides an interrupt for as long as it lives, so that the clean-up after one can finish.
class Uninterruptible {
public:
    Uninterruptible();
    Uninterruptible(const Uninterruptible&) = delete;
    Uninterruptible& operator=(const Uninterruptible&) = delete;
    ~Uninterruptible();
};

} // namespace envpack
