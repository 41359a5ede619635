#include "package/conda_package.hpp"

#include "base/path.hpp"
#include "base/zstd.hpp"
#include "package/conda_info.hpp"
#include "package/metadata.hpp"

namespace envpack {
namespace {

/// The largest window that zstd knows: 2 GiB.
constexpr int any_window_log = 31;

/// How a package's files get into its layer.
enum class Transfer {
    adopt,      ///< its compressed tar becomes the layer as it is, and the files are only described
    recompress, ///< each file is added to a new tar
};

void transfer_entry(const FileEntry& file, const Chunks& content, const Scan& scan, Transfer transfer,
                    LayerWriter& writer) {
    if (transfer == Transfer::adopt) {
        writer.describe(file, content, scan);
    } else {
        writer.add(file, content, scan);
    }
}

void require_listed_files(const CondaListing& listing, const LayerWriter& writer) {
    for (const auto& [name, scan] : listing.paths) {
        if (!writer.has(name)) {
            throw Error(Exit::damaged, fmt::format("it lists the file {}, but does not hold it", name));
        }
    }
}

/// Hands the listed files to the writer, and any more of info/ to `info`. False if they cannot be adopted
/// after all, because a sparse file's bytes are not in one piece.
bool transfer_files(ArchiveReader& archive, const CondaListing& listing, Transfer transfer, CondaInfo& info,
                    LayerWriter& writer) {
    while (const auto entry = archive.next()) {
        const FileEntry& file = entry->file;
        const auto listed = listing.paths.find(file.path);
        if (listed == listing.paths.end()) {
            info.collect(archive, file);
            continue;
        }
        if (entry->sparse && transfer == Transfer::adopt) {
            return false;
        }
        const Scan& scan = listed->second;
        if (!entry->hard_link.empty()) {
            writer.add_hard_link(file.path, entry->hard_link);
        } else if (file.type == FileType::file && is_installed_metadata(file.path)) {
            const std::string text = read_all(archive.content(), max_info_size, file.path);
            writer.facts().distributions.push_back(parse_metadata(text));
            transfer_entry(file, chunks_of(text), scan, transfer, writer);
        } else {
            transfer_entry(file, archive.content(), scan, transfer, writer);
        }
    }
    for (const std::string& folder : listing.folders) {
        if (path::is_safe(folder)) {
            transfer_entry({.path = folder, .type = FileType::folder}, Chunks(), Scan(), transfer, writer);
        }
    }
    require_listed_files(listing, writer);
    return true;
}

/// Moves a .conda file's reader to its "info-" or "pkg-" member.
Chunks open_component(ArchiveReader& zip, std::string_view component) {
    while (const auto entry = zip.next()) {
        if (entry->file.path.starts_with(component) && entry->file.path.ends_with(".tar.zst")) {
            return zip.content();
        }
    }
    throw Error(Exit::damaged, fmt::format("it is not a conda package: it has no {}*.tar.zst", component));
}

CondaInfo read_info_component(const std::string& file) {
    ArchiveReader zip(file);
    ArchiveReader archive(open_component(zip, "info-"));
    return CondaInfo(archive);
}

/// 0 if the files are not in a zstd frame.
uint64_t window_of_files(const std::string& file) {
    ArchiveReader zip(file);
    const Chunks compressed = open_component(zip, "pkg-");
    return zstd::window_size(compressed());
}

/// Whether a frame decodes within `max_window`. It touches no more of its window than it has content.
bool fits_max_window(uint64_t window, std::optional<uint64_t> tar_size) {
    return window <= max_window || (tar_size && *tar_size <= max_window);
}

/// Returns the true size of the tar, or nothing if it cannot be adopted.
std::optional<uint64_t> adopt_files(const std::string& file, const CondaListing& listing, CondaInfo& info,
                                    LayerWriter& writer) {
    ArchiveReader zip(file);
    const Chunks tar = writer.adopt(open_component(zip, "pkg-"));
    uint64_t tar_size = 0;
    const Chunks measured = [&] {
        const std::string_view chunk = tar();
        tar_size += chunk.size();
        return chunk;
    };
    ArchiveReader archive(measured);
    const bool is_adopted = transfer_files(archive, listing, Transfer::adopt, info, writer);
    read_to_end(measured);
    if (!is_adopted) {
        return std::nullopt;
    }
    return tar_size;
}

void recompress_files(const std::string& file, const CondaListing& listing, CondaInfo& info,
                      LayerWriter& writer) {
    ArchiveReader zip(file);
    const Chunks tar = zstd::decompress(open_component(zip, "pkg-"), any_window_log);
    ArchiveReader archive(tar);
    transfer_files(archive, listing, Transfer::recompress, info, writer);
    read_to_end(tar); // damage after the last file counts too
}

void convert_zip(const std::string& file, LayerWriter& writer) {
    CondaInfo info = read_info_component(file);
    const uint64_t window = window_of_files(file);
    info.read_facts(writer.facts());
    CondaListing listing = info.listing();
    if (window != 0 && fits_max_window(window, listing.max_tar_size)) {
        const std::optional<uint64_t> tar_size = adopt_files(file, listing, info, writer);
        if (tar_size && fits_max_window(window, tar_size)) { // the listed sizes may be false
            return;
        }
        writer.restart();
        info.read_facts(writer.facts());
        listing = info.listing();
    }
    recompress_files(file, listing, info, writer);
}

void convert_tar(const std::string& file, LayerWriter& writer) {
    ArchiveReader start(file);
    CondaInfo info(start);
    // info/ nearly always comes first. If more of it turns up among the files, they are read once more.
    size_t known_files = 0;
    while (known_files != info.file_count()) {
        known_files = info.file_count();
        writer.restart();
        ArchiveReader archive(file);
        info.read_facts(writer.facts());
        transfer_files(archive, info.listing(), Transfer::recompress, info, writer);
    }
}

} // namespace

void convert_conda(const std::string& file, LayerWriter& writer) {
    constexpr std::string_view zip_magic = "PK";
    const bool is_zip = File::open(file).slice(0, zip_magic.size()) == zip_magic;
    if (is_zip) {
        convert_zip(file, writer);
    } else {
        convert_tar(file, writer);
    }
}

bool is_conda_package(const std::string& file, std::string_view name) {
    if (!name.ends_with(".tar.bz2")) {
        return name.ends_with(".conda");
    }
    ArchiveReader archive(file);
    return CondaInfo(archive).has_index();
}

Placement noarch_placement(const Python& python, const Layout& layout) {
    Placement placement;
    placement.folders.emplace_back(site_packages_name, python.site_packages);
    placement.folders.emplace_back("python-scripts", layout.programs);
    return placement;
}

} // namespace envpack
