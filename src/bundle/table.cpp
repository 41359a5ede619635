#include "bundle/table.hpp"

#include "base/json.hpp"
#include "base/path.hpp"
#include "bundle/frame.hpp"
#include "bundle/limits.hpp"

#include <algorithm>

namespace envpack {
namespace {

constexpr std::string_view table_start = "{\"files\":[";
constexpr std::string_view table_end = "\n]}\n";
/// The text has this many line ends besides one for each entry.
constexpr size_t framing_lines = 2;
/// No entry's line is shorter, so that a run of blank lines cannot reserve much memory.
constexpr size_t min_line_size = 16;
/// In the order of `SiteKind`.
constexpr std::array<std::string_view, 5> site_kinds{"text", "quoted", "c_string", "shebang", "fixed"};

[[noreturn]] void refuse_entry(const FileEntry& entry, std::string_view cause) {
    throw BrokenRule(fmt::format("the file table's entry '{}' {}", escape_bytes(entry.path), cause));
}

Json encode_site(const Site& site, const std::string& placeholder) {
    Json json;
    json["kind"] = std::string(site_kinds.at(static_cast<size_t>(site.kind)));
    json["offset"] = site.offset;
    if (site.original != placeholder) {
        json["original"] = escape_bytes(site.original);
    }
    if (site.width != 1) {
        json["width"] = site.width;
    }
    if (!site.replacement.empty()) {
        json["replacement"] = escape_bytes(site.replacement);
    }
    if (!site.coding.empty()) {
        json["coding"] = site.coding;
    }
    return json;
}

void put_unless_empty(Json& json, const char* key, const std::string& text) {
    if (!text.empty()) {
        json[key] = text;
    }
}

void put_unless_empty(Json& json, const char* key, const Strings& list) {
    if (!list.empty()) {
        json[key] = list;
    }
}

void put_if_set(Json& json, const char* key, bool flag) {
    if (flag) {
        json[key] = true;
    }
}

Json encode_elf(const BinaryFacts& elf) {
    Json json = Json::object();
    put_unless_empty(json, "interpreter", elf.interpreter);
    put_unless_empty(json, "soname", elf.soname);
    put_unless_empty(json, "needed", elf.needed);
    put_unless_empty(json, "rpath", elf.rpath);
    put_unless_empty(json, "runpath", elf.runpath);
    put_unless_empty(json, "versions_defined", elf.versions_defined);
    for (const auto& [library, versions] : elf.versions_needed) {
        json["versions_needed"][library] = versions;
    }
    for (const auto& [code, count] : elf.gpu_code) {
        json["gpu_code"][code] = count;
    }
    put_if_set(json, "executable_stack", elf.executable_stack);
    put_if_set(json, "uses_dl_sym", elf.uses_dl_sym);
    put_if_set(json, "is_module", elf.is_module);
    put_if_set(json, "has_no_kernels", elf.has_no_kernels);
    put_unless_empty(json, "nccl_version", elf.nccl_version);
    put_unless_empty(json, "compat_cuda", elf.compat_cuda);
    put_unless_empty(json, "compat_branches", elf.compat_branches);
    return json;
}

Json encode_entry(const FileEntry& entry) {
    Json json;
    json["path"] = escape_bytes(entry.path);
    if (entry.type == FileType::link) {
        json["link"] = escape_bytes(*entry.target);
    } else if (entry.type == FileType::folder) {
        json["folder"] = true;
    } else {
        json["mode"] = file_mode(entry.executable, entry.is_private);
        json["offset"] = entry.offset;
        json["size"] = entry.size;
        json["mtime"] = entry.mtime;
        json["sha256"] = entry.sha256;
    }
    if (!entry.patches->empty()) {
        json["placeholder"] = escape_bytes(entry.patches->placeholder);
    }
    for (const Site& site : entry.patches->sites) {
        json["sites"].push_back(encode_site(site, entry.patches->placeholder));
    }
    if (entry.binary) {
        json["elf"] = encode_elf(*entry.binary);
    }
    return json;
}

/// Nothing if its kind is unknown.
std::optional<Site> decode_site(const Json& json, const std::string& placeholder) {
    const auto* kind = std::find(site_kinds.begin(), site_kinds.end(), string_at(json, "kind"));
    Site site;
    site.offset = json.at("offset").get<uint64_t>();
    site.original = json.contains("original") ? percent_decode(string_at(json, "original")) : placeholder;
    site.width = json.value("width", 1U);
    site.coding = string_at(json, "coding");
    site.replacement = percent_decode(string_at(json, "replacement"));
    if (kind == site_kinds.end()) {
        return std::nullopt;
    }
    site.kind = static_cast<SiteKind>(kind - site_kinds.begin());
    return site;
}

/// Whether `size` bytes at `offset` end by `limit`. No sum is taken, since it might overflow.
bool ends_within(uint64_t offset, uint64_t size, uint64_t limit) {
    return offset <= limit && size <= limit - offset;
}

bool site_fits(const Site& site, uint64_t previous_end, uint64_t file_size) {
    const bool has_known_width = site.width == 1 || site.width == 2 || site.width == 4;
    return has_known_width && !site.original.empty() && site.offset >= previous_end &&
           ends_within(site.offset, site.original.size(), file_size);
}

void decode_sites(const Json& json, FileEntry& entry) {
    Patches patches{.placeholder = percent_decode(string_at(json, "placeholder"))};
    for (const Json& item : member_of(json, "sites")) {
        std::optional<Site> site = decode_site(item, patches.placeholder);
        if (!site) {
            refuse_entry(entry, "has a patch site of an unknown kind");
        }
        patches.sites.push_back(std::move(*site));
    }
    entry.patches = std::move(patches);
}

void check_entry(const FileEntry& entry, uint64_t layer_size) {
    if (!path::is_safe(entry.path)) {
        refuse_entry(entry, "would be written outside the prefix");
    }
    if (entry.type == FileType::link && (entry.target->empty() || contains(*entry.target, '\0'))) {
        refuse_entry(entry, "is a link to nothing");
    }
    if (entry.type == FileType::file && !ends_within(entry.offset, entry.size, layer_size)) {
        refuse_entry(entry, "lies outside its layer");
    }
    uint64_t previous_end = 0;
    for (const Site& site : entry.patches->sites) {
        if (!site_fits(site, previous_end, entry.size)) {
            refuse_entry(entry, "has a patch site that does not fit it");
        }
        previous_end = site.offset + site.original.size();
    }
}

/// The object at `key`; an empty one if the key is absent.
const Json::object_t& optional_object(const Json& json, const char* key) {
    static const Json::object_t absent;
    const auto found = json.find(key);
    return found == json.end() ? absent : found->get_ref<const Json::object_t&>();
}

BinaryFacts decode_elf(const Json& json) {
    BinaryFacts elf{.interpreter = string_at(json, "interpreter"),
                    .soname = string_at(json, "soname"),
                    .needed = strings_at(json, "needed"),
                    .rpath = strings_at(json, "rpath"),
                    .runpath = strings_at(json, "runpath"),
                    .versions_defined = strings_at(json, "versions_defined"),
                    .executable_stack = json.value("executable_stack", false),
                    .uses_dl_sym = json.value("uses_dl_sym", false),
                    .is_module = json.value("is_module", false),
                    .has_no_kernels = json.value("has_no_kernels", false),
                    .nccl_version = string_at(json, "nccl_version"),
                    .compat_cuda = string_at(json, "compat_cuda"),
                    .compat_branches = strings_at(json, "compat_branches")};
    for (const auto& [library, versions] : optional_object(json, "versions_needed")) {
        elf.versions_needed[library] = versions.get<Strings>();
    }
    for (const auto& [code, count] : optional_object(json, "gpu_code")) {
        elf.gpu_code[code] = count.get<uint64_t>();
    }
    return elf;
}

void decode_regular_file(const Json& json, FileEntry& entry) {
    const auto mode = json.at("mode").get<unsigned>();
    entry.executable = (mode & executable_bits) != 0;
    entry.is_private = mode == file_mode(entry.executable, true);
    entry.offset = json.at("offset").get<uint64_t>();
    entry.size = json.at("size").get<uint64_t>();
    entry.mtime = json.at("mtime").get<int64_t>();
    entry.sha256 = json.at("sha256").get<Digest>();
    decode_sites(json, entry);
    if (json.contains("elf")) {
        entry.binary = std::make_shared<const BinaryFacts>(decode_elf(json.at("elf")));
    }
}

FileEntry decode_entry(const Json& json) {
    FileEntry entry{.path = percent_decode(json.at("path").get_ref<const std::string&>())};
    if (json.contains("link")) {
        entry.type = FileType::link;
        entry.target = percent_decode(string_at(json, "link"));
    } else if (json.contains("folder")) {
        entry.type = FileType::folder;
    } else {
        decode_regular_file(json, entry);
    }
    return entry;
}

FileEntry decode_line(std::string_view line, uint64_t layer_size) {
    const std::string_view text = trim(line, ",");
    if (text.size() > max_entry_size) {
        throw BrokenRule(
            fmt::format("a file table's entry is larger than the limit of {}", human_size(max_entry_size)));
    }
    FileEntry entry = read_json(text, "a file table", Exit::damaged, decode_entry);
    check_entry(entry, layer_size);
    return entry;
}

} // namespace

std::string encode_table(const FileTable& table) {
    std::string text(table_start);
    std::string_view separator = "\n";
    for (const FileEntry& entry : table) {
        text += separator;
        text += dump_json(encode_entry(entry));
        separator = ",\n";
    }
    text += table_end;
    return text;
}

FileTable decode_table(std::string_view text, uint64_t layer_size) {
    const auto line_count = static_cast<size_t>(std::count(text.begin(), text.end(), '\n'));
    if (!text.starts_with(table_start) || !text.ends_with(table_end)) {
        throw Error(Exit::damaged, "a file table is malformed");
    }
    check_entry_count(line_count - framing_lines);
    FileTable table;
    table.reserve(std::min(line_count, text.size() / min_line_size));
    text.remove_suffix(table_end.size());
    // Each line is parsed by itself, since a JSON tree of the whole table takes ten times the memory.
    for (std::string_view rest = after(text, "\n"); !rest.empty(); rest = after(rest, "\n")) {
        FileEntry entry = decode_line(before(rest, "\n"), layer_size);
        if (!table.empty() && table.back().path >= entry.path) {
            refuse_entry(entry, "is repeated or out of order");
        }
        table.push_back(std::move(entry));
    }
    return table;
}

void check_entry_count(size_t count) {
    if (count > max_table_entries) {
        throw BrokenRule(fmt::format("one package has more than the limit of {} entries", max_table_entries));
    }
}

void check_table(const FileTable& table, uint64_t text_size, uint64_t layer_size) {
    check_entry_count(table.size());
    for (const FileEntry& entry : table) {
        check_entry(entry, layer_size);
        const bool may_be_long = text_size > max_entry_size && (entry.binary || !entry.patches->empty());
        if (may_be_long && dump_json(encode_entry(entry)).size() > max_entry_size) {
            refuse_entry(entry, fmt::format("is larger than the limit of {}", human_size(max_entry_size)));
        }
    }
}

const FileEntry* find_entry(const FileTable& table, std::string_view path) {
    const auto found = std::partition_point(table.begin(), table.end(),
                                            [&](const FileEntry& entry) { return entry.path < path; });
    return found != table.end() && found->path == path ? &*found : nullptr;
}

} // namespace envpack
