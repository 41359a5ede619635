// The part of process.hpp that starts no program: variables, the search for programs, and who is running.
#include "base/error.hpp"
#include "base/fs.hpp"
#include "base/path.hpp"
#include "base/process.hpp"

#include <array>
#include <csignal>
#include <cstdio>
#include <cstdlib>

#include <unistd.h>

namespace envpack {

Variables current_variables() {
    Variables result;
    for (char** entry = environ; *entry != nullptr; ++entry) {
        result.emplace(before(*entry, "="), after(*entry, "="));
    }
    return result;
}

std::string variable(const char* name) {
    const char* value = std::getenv(name);
    return value == nullptr ? "" : value;
}

std::optional<std::string> find_program(const std::string& name, std::string_view search_path) {
    Strings folders{""}; // joined to this, a name stays as it is
    if (!contains(name, '/')) {
        folders = words(search_path, ":");
    }
    for (const auto& folder : folders) {
        const std::string candidate = path::join(folder, name);
        if (fs::is_program(candidate)) {
            return fs::absolute(candidate);
        }
    }
    return std::nullopt;
}

Strings own_arguments(int count, char** arguments) {
    return {arguments + 1, arguments + count};
}

bool write_to(Stream stream, std::string_view text) {
    std::FILE* file = stream == Stream::out ? stdout : stderr;
    return std::fwrite(text.data(), 1, text.size(), file) == text.size() && std::fflush(file) == 0;
}

std::string process_identity() {
    std::array<char, 256> host{};
    gethostname(host.data(), host.size() - 1);
    return fmt::format("{} on {}", getpid(), host.data());
}

Liveness liveness_of(std::string_view identity) {
    const auto process = static_cast<pid_t>(parse_number(before(identity, " ")).value_or(0));
    if (process <= 0) {
        return Liveness::dead;
    }
    if (after(identity, " ") != after(process_identity(), " ")) {
        return Liveness::on_another_host;
    }
    const bool exists = kill(process, 0) == 0 || errno == EPERM;
    return exists ? Liveness::alive : Liveness::dead;
}

} // namespace envpack
