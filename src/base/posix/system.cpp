#include "base/system.hpp"

#include <algorithm>
#include <thread>

#include <sched.h>
#include <sys/utsname.h>
#include <unistd.h>

namespace envpack::system_info {
namespace {

utsname kernel_names() {
    utsname names{};
    uname(&names);
    return names;
}

} // namespace

std::string machine() {
    return kernel_names().machine;
}

std::string kernel_release() {
    return kernel_names().release;
}

unsigned available_cores() {
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) {
        return static_cast<unsigned>(CPU_COUNT(&allowed));
    }
    return std::max(1U, std::thread::hardware_concurrency());
}

bool standard_error_is_terminal() {
    return isatty(STDERR_FILENO) != 0;
}

} // namespace envpack::system_info
