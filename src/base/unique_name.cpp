#include "base/fs.hpp"
#include "base/system.hpp"

#include <atomic>
#include <chrono>

#include <fmt/core.h>

namespace envpack::fs {

std::string unique_name() {
    static std::atomic<unsigned> counter{0};
    const unsigned serial = counter++;
    const auto now = std::chrono::system_clock::now().time_since_epoch().count();
    return fmt::format(".envpack-{:x}-{:x}-{:x}.tmp", system_info::process_id(), serial, now);
}

} // namespace envpack::fs
