#include "base/interrupt.hpp"

#include <csignal>
#include <cstdlib>

namespace envpack {
namespace {

bool is_signal_wanted(int number) {
    struct sigaction action {};
    return sigaction(number, nullptr, &action) == 0 && action.sa_handler != SIG_IGN;
}

/// Without SA_RESTART, so that a blocked call returns and its caller sees the flag.
void set_signal_handler(int number, void (*handler)(int)) {
    struct sigaction action {};
    action.sa_handler = handler;
    sigaction(number, &action, nullptr);
}

} // namespace

void catch_interrupts() {
    for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
        if (is_signal_wanted(number)) {
            set_signal_handler(number, note_interrupt);
        }
    }
    // These become failed writes. A handler, unlike SIG_IGN, is not inherited by the programs we start.
    for (const int number : {SIGPIPE, SIGXFSZ}) {
        set_signal_handler(number, [](int) {});
    }
    std::signal(SIGCHLD, SIG_DFL); // if it is ignored, a child's status is lost
}

void die_of_interrupt() {
    const int caught_signal = noted_interrupt();
    std::signal(caught_signal, SIG_DFL);
    std::raise(caught_signal);
    std::_Exit(128 + caught_signal); // the status by which shells report a signal
}

} // namespace envpack
