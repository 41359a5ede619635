#include "package/local_files.hpp"

#include "base/fs.hpp"
#include "base/path.hpp"
#include "base/report.hpp"

namespace envpack {

LocalFiles::LocalFiles(const std::string& root, const std::function<bool(const std::string&)>& skip)
    : m_skip(skip), m_root(fs::real_path(root)) {
    Strings open_folders;
    // A folder gives what it holds, and a lone file keeps its name.
    const std::string name(fs::is_folder(root) ? "" : path::name(root));
    add(m_root, name, open_folders);
}

void LocalFiles::add(const std::string& source, const std::string& name, Strings& open_folders) {
    if (!name.empty() && m_skip(name)) {
        return;
    }
    const fs::Status status = fs::status(source, fs::Follow::yes);
    if (status.kind == fs::Kind::absent) {
        throw Error(Exit::usage, fmt::format("cannot read {}: it is a link that leads nowhere", source),
                    "repair it, or exclude it");
    }
    const std::string real = fs::real_path(source);
    const bool is_link = fs::status(source).kind == fs::Kind::link;
    if (is_link && path::within(real, m_root)) {
        const std::string folder = path::join(m_root, path::parent(name));
        const std::string target = path::relative(real, folder);
        m_items.push_back(
            {.entry = {.path = name, .type = FileType::link, .target = target}, .source = source});
    } else if (status.kind == fs::Kind::folder) {
        if (has(open_folders, real)) {
            throw Error(Exit::usage, fmt::format("cannot read {}: its links form a loop", source),
                        "exclude one of them");
        }
        if (!name.empty()) {
            m_items.push_back({.entry = {.path = name, .type = FileType::folder}, .source = source});
        }
        open_folders.push_back(real);
        for (const auto& child : fs::list(source)) {
            add(path::join(source, child), path::join(name, child), open_folders);
        }
        open_folders.pop_back();
    } else if (status.kind == fs::Kind::file) {
        m_items.push_back({.entry = {.path = name, .executable = status.executable, .size = status.size},
                           .source = source});
    } else {
        report::warn(fmt::format("{} is a device, socket or pipe, and is left out", source));
    }
}

Digest LocalFiles::digest() const {
    Sha256 hash;
    for (const auto& [entry, source] : m_items) {
        const std::string content =
            entry.type == FileType::file ? sha256_of_file(source).hex() : entry.target;
        // PATH NUL TYPE EXECUTABLE CONTENT NUL. Released locks hold this digest, so neither the form nor
        // `FileType`'s numbers may change.
        hash.update(fmt::format("{}{}{} {} {}{}", entry.path, '\0', static_cast<int>(entry.type),
                                entry.executable, content, '\0'));
    }
    return hash.finish();
}

void LocalFiles::write_to(LayerWriter& writer) const {
    for (const auto& [entry, source] : m_items) {
        if (entry.type == FileType::file) {
            writer.add(entry, File::open(source).chunks());
        } else {
            writer.add(entry);
        }
    }
}

void LocalFiles::copy_to(const std::string& folder) const {
    fs::make_folders(folder);
    for (const auto& [entry, source] : m_items) {
        const std::string copy = path::join(folder, entry.path);
        if (entry.type == FileType::folder) {
            fs::make_folders(copy);
        } else if (entry.type == FileType::link) {
            fs::make_link(copy, entry.target);
        } else {
            copy_file(source, copy, entry.executable ? Executable::yes : Executable::no);
        }
    }
}

} // namespace envpack
