#include "export/layer_survey.hpp"

#include "base/path.hpp"
#include "binary/elf.hpp"
#include "host/host_libraries.hpp"
#include "package/archive_reader.hpp"

namespace envpack {
namespace {

constexpr uint64_t max_libc_size = 64 * mib;
constexpr size_t max_obstacles_per_layer = 3;

/// The folder of a path in an image, with /usr taken as the root: "usr/lib64/libc.so.6" gives "lib64".
std::string_view folder_without_usr(std::string_view path) {
    if (path.starts_with("usr/")) {
        path = after(path, "/");
    }
    return path::parent(path);
}

bool is_libc(std::string_view path) {
    return path::name(path) == "libc.so.6" || path::matches("libc-2.*.so", path);
}

/// Whether the entry is in the prefix, or stands where the prefix needs a folder.
bool is_in_the_way(const FileEntry& entry, const std::string& prefix) {
    if (entry.type == FileType::folder) {
        return false;
    }
    const std::string absolute = "/" + entry.path;
    return path::within(absolute, prefix) || path::within(prefix, absolute);
}

} // namespace

void FileSurvey::add_layer(const FileSurvey& upper) {
    if (!upper.glibc.empty()) {
        glibc = upper.glibc;
    }
    append(in_the_way, upper.in_the_way);
    append(programs, upper.programs);
}

FileSurvey survey_layer(const std::string& file, const std::string& prefix, const Platform& platform) {
    // These are the folders of the image's own system, not of a prefix.
    const Strings library_folders{"lib", "lib64", path::join("lib", platform.multiarch)};
    FileSurvey survey;
    ArchiveReader reader(file, ArchiveReader::Purpose::look);
    while (const auto member = reader.next()) {
        const FileEntry& entry = member->file;
        const std::string_view folder = folder_without_usr(entry.path);
        if (entry.type == FileType::file && has(library_folders, folder) && is_libc(entry.path)) {
            const std::string bytes = read_all(reader.content(), max_libc_size, entry.path);
            if (const auto facts = read_elf(MemorySource(bytes), platform)) {
                survey.glibc = glibc_version_of(*facts);
            }
        }
        if (survey.in_the_way.size() < max_obstacles_per_layer && is_in_the_way(entry, prefix)) {
            survey.in_the_way.push_back("/" + entry.path);
        }
        if (path::name(folder) == "bin") {
            survey.programs.emplace_back(path::name(entry.path));
        }
    }
    return survey;
}

} // namespace envpack
