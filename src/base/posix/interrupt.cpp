#include "base/interrupt.hpp"

#include <atomic>
#include <csignal>
#include <thread>

namespace envpack {
namespace {

std::atomic<int> caught{0};

} // namespace

void catch_interrupts() {
    struct sigaction action {};
    for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
        if (sigaction(number, nullptr, &action) == 0 && action.sa_handler != SIG_IGN) {
            action = {};
            action.sa_handler = [](int signal) { caught = signal; };
            sigaction(number, &action, nullptr);
        }
    }
    // These become failed writes. A handler, unlike SIG_IGN, is not inherited by the programs we start.
    action = {};
    action.sa_handler = [](int) {};
    sigaction(SIGPIPE, &action, nullptr);
    sigaction(SIGXFSZ, &action, nullptr);
    std::signal(SIGCHLD, SIG_DFL); // if it is ignored, a child's status is lost
}

bool interrupted() {
    return caught != 0;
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

void die_of_interrupt() {
    std::signal(caught, SIG_DFL);
    std::raise(caught);
    std::_Exit(128 + caught);
}

} // namespace envpack
