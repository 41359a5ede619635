#include "base/temp_program.hpp"

#include "base/error.hpp"
#include "base/process.hpp"

#include <sys/syscall.h>
#include <unistd.h>

namespace envpack {

bool TempProgram::place_in_memory(std::string_view bytes) {
    // glibc 2.17 has no function for this call, and no name for its flag.
    constexpr unsigned close_on_exec = 1;
    const auto descriptor = static_cast<int>(syscall(__NR_memfd_create, "envpack", close_on_exec));
    const File memory(descriptor, "memory");
    if (memory.descriptor() < 0 || !fs::exists("/proc/self/fd")) {
        return false;
    }
    memory.write_at(0, bytes);
    // A file that is open for writing cannot be run, so only a read-only descriptor is kept.
    m_memory = File::open(fmt::format("/proc/self/fd/{}", memory.descriptor()));
    m_path = fmt::format("/proc/{}/fd/{}", fs::read_link("/proc/self"), m_memory.descriptor());
    return fs::is_program(m_path);
}

TempProgram::TempProgram(std::string_view bytes) {
    if (place_in_memory(bytes)) {
        return;
    }
    const Strings candidates{variable("TMPDIR"), "/tmp", "/dev/shm", "/var/tmp", variable("HOME")};
    for (const std::string& parent : candidates) {
        if (fs::is_folder(parent) && fs::is_writable(parent)) {
            m_folder = std::make_unique<fs::TempFolder>(fs::absolute(parent));
            m_path = *m_folder / "program";
            write_file(m_path, bytes, Executable::yes);
            if (fs::is_program(m_path)) {
                return;
            }
        }
    }
    throw Error(Exit::failure, "cannot run a helper program: no temporary folder allows programs",
                "set TMPDIR to a folder that is not mounted noexec");
}

} // namespace envpack
