#include "base/fs.hpp"

#include "base/error.hpp"
#include "base/interrupt.hpp"
#include "base/path.hpp"

#include <algorithm>

namespace envpack::fs {
namespace {

void list_below(const std::string& root, const std::string& folder, Strings& found) {
    for (const auto& name : list(path::join(root, folder))) {
        const std::string child = path::join(folder, name);
        if (status(path::join(root, child)).kind == Kind::folder) {
            list_below(root, child, found);
        } else {
            found.push_back(child);
        }
    }
}

} // namespace

bool is_present(const std::string& path) {
    return status(path).kind != Kind::absent;
}

Strings list_if_folder(const std::string& path) {
    if (!is_folder(path)) {
        return {};
    }
    return list(path);
}

Strings list_files(const std::string& folder) {
    Strings found;
    list_below(folder, "", found);
    return found;
}

Strings make_folders(const std::string& path) {
    if (path.empty() || is_folder(path)) {
        return {};
    }
    if (path::parent(path) == path) { // a drive that is not there
        throw system_error("create the folder", path, ENOENT);
    }
    Strings made = make_folders(std::string(path::parent(path)));
    try {
        if (make_folder(path)) {
            made.push_back(path);
        } else if (!is_folder(path)) {
            throw system_error("create the folder", path, EEXIST);
        }
    } catch (const Error&) {
        std::for_each(made.rbegin(), made.rend(), remove_if_empty);
        throw;
    }
    return made;
}

void discard(const std::string& path) noexcept {
    const Uninterruptible cleaning_up;
    try {
        remove_tree(path);
    } catch (const std::exception&) {
        return; // the failure that led here is the one to report
    }
}

std::string TempFolder::operator/(std::string_view child) const {
    return path::join(m_path, child);
}

} // namespace envpack::fs
