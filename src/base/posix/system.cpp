#include "base/system.hpp"

#include "base/file.hpp"
#include "base/text.hpp"

#include <algorithm>
#include <thread>

#include <sched.h>
#include <sys/resource.h>
#include <sys/utsname.h>
#include <unistd.h>

namespace envpack::system_info {
namespace {

utsname kernel_names() {
    utsname names{};
    uname(&names);
    return names;
}

std::optional<uint64_t> soft_limit(int resource) {
    rlimit limit{};
    if (getrlimit(resource, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY) {
        return std::nullopt;
    }
    return limit.rlim_cur;
}

} // namespace

std::string machine() {
    return kernel_names().machine;
}

std::string kernel_release() {
    return kernel_names().release;
}

uint64_t process_id() {
    return static_cast<uint64_t>(getpid());
}

unsigned available_cores() {
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) {
        return static_cast<unsigned>(CPU_COUNT(&allowed));
    }
    return std::max(1U, std::thread::hardware_concurrency());
}

uint64_t usable_memory() {
    const std::string figures = try_read_file("/proc/meminfo").value_or("");
    uint64_t usable = parse_number(trim(before(after(figures, "MemAvailable:"), "kB"))).value_or(0) * kib;
    for (const char* file : {"/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"}) {
        const std::string limit = try_read_file(file).value_or("");
        usable = std::min(usable, parse_number(trim(limit)).value_or(usable));
    }
    return usable;
}

std::optional<uint64_t> memory_limit() {
    const std::optional<uint64_t> addresses = soft_limit(RLIMIT_AS);
    const std::optional<uint64_t> data = soft_limit(RLIMIT_DATA);
    if (addresses && data) {
        return std::min(addresses, data);
    }
    return addresses ? addresses : data;
}

std::optional<uint64_t> open_file_limit() {
    return soft_limit(RLIMIT_NOFILE);
}

bool standard_error_is_terminal() {
    return isatty(STDERR_FILENO) != 0;
}

} // namespace envpack::system_info
