#include "compile/wheel_relocation.hpp"

#include "base/fs.hpp"
#include "base/path.hpp"
#include "binary/elf.hpp"
#include "package/archive_reader.hpp"
#include "package/zip_writer.hpp"
#include "platform/platform.hpp"

#include <algorithm>

#include <fmt/core.h>

namespace envpack {
namespace {

constexpr uint64_t largest_member = 16384 * mib;
/// Stands where a text named a folder of the build. The compilers' own records have the same.
constexpr std::string_view neutral_folder = "/build";

Strings all_places(const BuildPlaces& places) {
    Strings folders = places.prefixes;
    append(folders, places.others);
    return folders;
}

bool names_a_place(std::string_view bytes, const BuildPlaces& places) {
    return std::ranges::any_of(all_places(places),
                               [&](const std::string& folder) { return contains(bytes, folder); });
}

/// "scripts" for NAME.data/scripts/..., and so on. Empty for any other member.
std::string_view scheme_of(std::string_view member) {
    return before(member, "/").ends_with(".data") ? before(after(member, "/"), "/") : "";
}

std::string installed_folder(const std::string& member, const BuildPlaces& places) {
    const std::string_view scheme = scheme_of(member);
    const std::string_view inner = scheme.empty() ? std::string_view(member) : after(after(member, "/"), "/");
    std::string root = places.site_packages;
    if (scheme == "scripts") {
        root = native_layout().programs;
    } else if (scheme == "data") {
        root = native_layout().data;
    }
    return std::string(path::parent(path::join(root, inner)));
}

// The string is replaced where it is. The linker may have let a symbol's name share its end, so what follows
// its last slash stays.
void relocate_elf(std::string& bytes, const std::string& member, const BuildPlaces& places) {
    const ByteRange range = search_path_range(MemorySource(bytes));
    const std::string old_path(
        before(std::string_view(bytes).substr(range.start, range.end - range.start), nul));
    if (!names_a_place(old_path, places)) {
        return;
    }
    const size_t room = old_path.rfind('/');
    std::string new_path = relocated_run_path(old_path, installed_folder(member, places), places, room);
    new_path.resize(room + 1, '\0');
    bytes.replace(range.start, new_path.size(), new_path);
}

/// Returns whether it is a script or a module that named the build elsewhere than in its first line.
bool relocate_text(std::string& text, const std::string& member, const BuildPlaces& places) {
    const bool is_script = text.starts_with("#!");
    const std::string first_line(before(text, "\n"));
    if (is_script && names_a_place(first_line, places)) {
        const std::string program(path::name(first_line));
        const bool gets_the_prefixes = scheme_of(member) == "scripts" && program.starts_with("python");
        const std::string line =
            gets_the_prefixes ? "#!python" : "#!/usr/bin/env " + std::string(before(program, " "));
        text.replace(0, first_line.size(), line);
    }
    const bool is_doubtful = (is_script || member.ends_with(".py")) && names_a_place(text, places);
    for (const auto& folder : all_places(places)) {
        text = replace_all(text, folder, neutral_folder);
    }
    return is_doubtful;
}

std::string record_line(const std::string& member, std::string_view bytes) {
    const bool needs_quotes = member.find_first_of(",\"") != std::string::npos;
    const std::string name = needs_quotes ? fmt::format("\"{}\"", replace_all(member, "\"", "\"\"")) : member;
    return fmt::format("{},sha256={},{}\n", name, sha256(bytes).base64(), bytes.size());
}

/// Writes the wheel again, with the `changed` members in place of its own.
void rewrite_wheel(const std::string& file, const std::map<std::string, std::string>& changed) {
    const std::string rewritten = file + ".new";
    ZipWriter writer(rewritten);
    ArchiveReader reader(file);
    FileEntry record;
    std::string lines;
    while (const std::optional<ArchiveEntry> entry = reader.next()) {
        const std::string& member = entry->file.path;
        if (after(member, "/") == "RECORD" && before(member, "/").ends_with(".dist-info")) {
            record = entry->file;
            continue;
        }
        const std::string bytes = changed.contains(member)
                                      ? changed.at(member)
                                      : read_all(reader.content(), largest_member, member);
        writer.add(entry->file, bytes);
        if (entry->file.type == FileType::file) {
            lines += record_line(member, bytes);
        }
    }
    if (!record.path.empty()) {
        writer.add(record, fmt::format("{}{},,\n", lines, record.path));
    }
    writer.close();
    fs::rename(rewritten, file);
}

} // namespace

std::string relocated_run_path(std::string_view run_path, const std::string& folder,
                               const BuildPlaces& places, size_t room) {
    Strings entries;
    for (const auto& entry : words(run_path, ":")) {
        const std::string normal = path::normal(entry);
        const auto prefix = std::ranges::find_if(
            places.prefixes, [&](const std::string& one) { return path::within(normal, one); });
        if (prefix != places.prefixes.end()) {
            const std::string way = path::relative(normal, path::normal(path::join(*prefix, folder)));
            add_unique(entries, way.empty() || way == "." ? "$ORIGIN" : "$ORIGIN/" + way);
        } else if (!names_a_place(entry, places)) {
            add_unique(entries, entry);
        }
    }
    while (join(entries, ":").size() > room) { // the bundle's library links then stand in
        entries.pop_back();
    }
    return entries.empty() ? "$ORIGIN" : join(entries, ":");
}

RelocatedWheel relocate_wheel(const std::string& file, const BuildPlaces& places) {
    RelocatedWheel result;
    Strings own_files;
    std::map<std::string, std::string> changed;
    ArchiveReader reader(file);
    while (const std::optional<ArchiveEntry> entry = reader.next()) {
        const std::string& member = entry->file.path;
        own_files.emplace_back(path::name(member));
        std::string bytes = read_all(reader.content(), largest_member, member);
        const std::optional<BinaryFacts> elf = read_elf(MemorySource(bytes));
        for (const auto& needed : elf ? elf->needed : Strings()) {
            add_unique(result.needed_libraries, needed);
        }
        result.has_native_code = result.has_native_code || elf.has_value();
        result.has_gpu_code = result.has_gpu_code || (elf && contains(bytes, "nv_fatbin"));
        if (!names_a_place(bytes, places)) {
            continue;
        }
        if (elf) {
            relocate_elf(bytes, member, places);
        } else if (!contains(bytes, nul) && relocate_text(bytes, member, places)) {
            result.doubtful_scripts.push_back(member);
        }
        changed[member] = std::move(bytes);
    }
    std::erase_if(result.needed_libraries, [&](const std::string& name) { return has(own_files, name); });
    if (!changed.empty()) {
        rewrite_wheel(file, changed);
    }
    return result;
}

} // namespace envpack
