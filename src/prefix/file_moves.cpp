#include "prefix/file_moves.hpp"

#include "base/file.hpp"
#include "base/fs.hpp"
#include "base/path.hpp"

namespace envpack {

void mirror_folders(const std::string& from, const std::string& to, std::string_view folder) {
    if (folder.empty()) {
        fs::make_folders(to);
        return;
    }
    const std::string location = path::join(to, folder);
    if (fs::is_folder(location)) {
        return;
    }
    mirror_folders(from, to, path::parent(folder));
    fs::make_folders(location);
    const fs::Status model = fs::status(path::join(from, folder));
    if (model.kind == fs::Kind::folder) {
        constexpr unsigned owner_bits = 0700;
        fs::Permissions permissions = model.permissions;
        permissions.mode |= owner_bits;
        fs::set_permissions(location, permissions);
    }
}

void move_between(const std::string& from, const std::string& to, const std::string& path) {
    mirror_folders(from, to, path::parent(path));
    fs::rename(path::join(from, path), path::join(to, path));
}

void copy_with_attributes(const std::string& from, const File& output) {
    const File input = File::open(from);
    if (!output.try_clone(input)) {
        output.write_all(0, input.chunks());
    }
    output.set_mtime(fs::status(input).mtime);
    output.copy_permissions(input);
}

void copy_between(const std::string& from, const std::string& to, const std::string& path) {
    mirror_folders(from, to, path::parent(path));
    AtomicFile output(path::join(to, path), Executable::no, Private::yes);
    copy_with_attributes(path::join(from, path), output.file());
    output.commit(Sync::no);
}

bool duplicate_between(const std::string& from, const std::string& to, const std::string& path) {
    const std::string original = path::join(from, path);
    const std::string duplicate = path::join(to, path);
    mirror_folders(from, to, path::parent(path));
    if (fs::try_hard_link(original, duplicate)) {
        return true;
    }
    const fs::Status status = fs::status(original);
    if (status.kind == fs::Kind::link) {
        fs::make_link(duplicate, fs::read_link(original));
        return true;
    }
    if (status.kind != fs::Kind::file || !fs::is_readable(original)) {
        return false;
    }
    copy_between(from, to, path);
    return true;
}

} // namespace envpack
