#include "base/windows/ledger.hpp"

#include "base/path.hpp"

#include <algorithm>
#include <map>
#include <mutex>

namespace envpack::win32::ledger {
namespace {

struct Entries {
    std::mutex mutex;
    std::map<int, std::string> open;
    path::Set written;
};

/// It is never destroyed, since files are closed until the very end.
Entries& entries() {
    static auto* const all = new Entries;
    return *all;
}

} // namespace

void note_open(const File& file) {
    const std::lock_guard lock(entries().mutex);
    entries().open[file.descriptor()] = file.path();
}

void note_closed(int descriptor) {
    const std::lock_guard lock(entries().mutex);
    entries().open.erase(descriptor);
}

bool has_open_file_below(const std::string& folder) {
    const std::lock_guard lock(entries().mutex);
    return std::ranges::any_of(entries().open, [&](const auto& entry) {
        return entry.second != folder && path::within(entry.second, folder);
    });
}

void note_written(const std::string& path) {
    const std::lock_guard lock(entries().mutex);
    entries().written.insert(path);
}

void note_renamed(const std::string& from, const std::string& to) {
    const std::lock_guard lock(entries().mutex);
    if (entries().written.erase(from) > 0) {
        entries().written.insert(to);
    }
}

std::vector<std::string> take_written() {
    const std::lock_guard lock(entries().mutex);
    std::vector<std::string> paths(entries().written.begin(), entries().written.end());
    entries().written.clear();
    return paths;
}

} // namespace envpack::win32::ledger
