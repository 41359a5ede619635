#include "fetch/failover.hpp"

#include "base/interrupt.hpp"
#include "base/process.hpp"
#include "base/report.hpp"

#include <algorithm>

namespace envpack {
namespace {

using Clock = std::chrono::steady_clock;
using Result = Attempt::Result;

constexpr uint64_t default_retries = 3;
constexpr std::chrono::milliseconds first_pause(500);
constexpr std::chrono::seconds longest_pause(120);

[[noreturn]] void give_up(std::string_view action, const Strings& mirrors,
                          const std::vector<Attempt>& attempts) {
    std::string reasons;
    Strings hints;
    bool wrong_bytes = false;
    for (size_t i = 0; i < mirrors.size(); ++i) {
        reasons += indented(fmt::format("{}: {}", mirrors[i], attempts[i].reason));
        wrong_bytes = wrong_bytes || attempts[i].result == Result::wrong_bytes;
        if (!attempts[i].hint.empty()) {
            add_unique(hints, attempts[i].hint);
        }
    }
    if (hints.empty()) {
        hints.emplace_back("check the network, or add a mirror; what has been downloaded is kept");
    }
    throw Error(
        wrong_bytes ? Exit::damaged : Exit::failure,
        fmt::format("cannot {}:{}", action, mirrors.empty() ? " there is nowhere to get it from" : reasons),
        join(hints, "\n"));
}

} // namespace

size_t fail_over(std::string_view action, const Strings& mirrors,
                 const std::function<Attempt(size_t)>& attempt) {
    const uint64_t retries =
        std::min<uint64_t>(parse_number(variable("ENVPACK_RETRIES")).value_or(default_retries), 20);
    std::vector<Attempt> attempts(mirrors.size());
    std::vector<uint64_t> tries(mirrors.size(), 0);
    std::vector<Clock::time_point> ready(mirrors.size(), Clock::time_point()); // max(): never again
    for (;;) {
        const auto soonest = std::min_element(ready.begin(), ready.end());
        if (soonest == ready.end() || *soonest == Clock::time_point::max()) {
            give_up(action, mirrors, attempts);
        }
        const auto i = static_cast<size_t>(soonest - ready.begin());
        interruptible_sleep(std::chrono::ceil<std::chrono::milliseconds>(*soonest - Clock::now()));
        const Attempt& last = attempts[i] = attempt(i);
        if (last.succeeded()) {
            return i;
        }
        report::detail(fmt::format("{}: {}", mirrors[i], last.reason));
        const auto pause = std::clamp<std::chrono::milliseconds>(
            first_pause * (1U << tries[i]), std::min(last.retry_after, longest_pause), longest_pause);
        const bool again = last.result == Result::transient && tries[i]++ < retries;
        *soonest = again ? Clock::now() + pause : Clock::time_point::max();
    }
}

} // namespace envpack
