#include "bundle/table.hpp"

#include "base/json.hpp"
#include "base/path.hpp"
#include "bundle/frame.hpp"

#include <algorithm>

namespace envpack {
namespace {

constexpr std::string_view table_start = "{\"files\":[";
constexpr std::string_view table_end = "\n]}\n";
constexpr size_t max_entries = 1'000'000;
constexpr size_t max_line_size = 16 * mib;
constexpr std::array<std::string_view, 5> site_kinds{"text", "quoted", "c_string", "shebang", "fixed"};

[[noreturn]] void refuse(const FileEntry& entry, std::string_view cause) {
    throw Error(Exit::damaged,
                fmt::format("the file table's entry '{}' {}", escape_bytes(entry.path), cause));
}

Json encode_site(const Site& site, const std::string& placeholder) {
    Json json{{"kind", site_kinds.at(static_cast<size_t>(site.kind))}, {"offset", site.offset}};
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

Json encode_elf(const ElfFacts& elf) {
    Json json = Json::object();
    const auto put = [&](const char* key, const auto& value) {
        if (!value.empty()) {
            json[key] = value;
        }
    };
    put("interpreter", elf.interpreter);
    put("soname", elf.soname);
    put("needed", elf.needed);
    put("rpath", elf.rpath);
    put("runpath", elf.runpath);
    put("versions_needed", elf.versions_needed);
    put("versions_defined", elf.versions_defined);
    put("gpu_code", elf.gpu_code);
    for (const auto& [key, set] : {std::pair("executable_stack", elf.executable_stack),
                                   {"uses_dl_sym", elf.uses_dl_sym},
                                   {"is_module", elf.is_module}}) {
        if (set) {
            json[key] = true;
        }
    }
    return json;
}

Json encode_entry(const FileEntry& entry) {
    Json json{{"path", escape_bytes(entry.path)}};
    if (entry.type == FileType::link) {
        json["link"] = escape_bytes(entry.target);
    } else if (entry.type == FileType::folder) {
        json["folder"] = true;
    } else {
        json["mode"] = entry.executable ? 0755 : 0644;
        json["offset"] = entry.offset;
        json["size"] = entry.size;
        json["mtime"] = entry.mtime;
        json["sha256"] = entry.sha256;
    }
    for (const Site& site : entry.patches.sites) {
        json["placeholder"] = escape_bytes(entry.patches.placeholder);
        json["sites"].push_back(encode_site(site, entry.patches.placeholder));
    }
    if (entry.elf) {
        json["elf"] = encode_elf(*entry.elf);
    }
    return json;
}

void decode_sites(const Json& json, FileEntry& entry) {
    entry.patches.placeholder = percent_decode(string_at(json, "placeholder"));
    uint64_t end = 0;
    for (const Json& item : member_of(json, "sites")) {
        const auto* kind = std::find(site_kinds.begin(), site_kinds.end(), string_at(item, "kind"));
        Site site{static_cast<SiteKind>(kind - site_kinds.begin()),
                  item.at("offset"),
                  item.contains("original") ? percent_decode(string_at(item, "original"))
                                            : entry.patches.placeholder,
                  item.value("width", 1U),
                  string_at(item, "coding"),
                  percent_decode(string_at(item, "replacement"))};
        if (kind == site_kinds.end() || site.original.empty() || site.offset < end ||
            site.offset > entry.size || site.original.size() > entry.size - site.offset ||
            (site.width != 1 && site.width != 2 && site.width != 4)) {
            refuse(entry, "has a patch site that does not fit it");
        }
        end = site.offset + site.original.size();
        entry.patches.sites.push_back(std::move(site));
    }
}

std::shared_ptr<const ElfFacts> decode_elf(const Json& json) {
    return std::make_shared<const ElfFacts>(ElfFacts{
        string_at(json, "interpreter"), string_at(json, "soname"), strings_at(json, "needed"),
        strings_at(json, "rpath"), strings_at(json, "runpath"),
        json.value("versions_needed", std::map<std::string, Strings>()), strings_at(json, "versions_defined"),
        json.value("executable_stack", false), json.value("uses_dl_sym", false),
        json.value("gpu_code", GpuCode()), json.value("is_module", false)});
}

FileEntry decode_entry(const Json& json, uint64_t layer_size) {
    FileEntry entry{percent_decode(json.at("path").get_ref<const std::string&>())};
    if (!path::is_safe(entry.path)) {
        refuse(entry, "would be written outside the prefix");
    }
    if (json.contains("link")) {
        entry.type = FileType::link;
        entry.target = percent_decode(string_at(json, "link"));
        if (entry.target.empty() || entry.target.find('\0') != std::string::npos) {
            refuse(entry, "is a link to nothing");
        }
    } else if (json.contains("folder")) {
        entry.type = FileType::folder;
    } else {
        entry.executable = (json.at("mode").get<unsigned>() & 0111U) != 0;
        entry.offset = json.at("offset");
        entry.size = json.at("size");
        entry.mtime = json.at("mtime");
        entry.sha256 = json.at("sha256");
        if (entry.offset > layer_size || entry.size > layer_size - entry.offset) {
            refuse(entry, "lies outside its layer");
        }
        decode_sites(json, entry);
        if (json.contains("elf")) {
            entry.elf = decode_elf(json.at("elf"));
        }
    }
    return entry;
}

} // namespace

std::string encode_table(const FileTable& table) {
    std::string text(table_start);
    for (const FileEntry& entry : table) {
        text.append(&entry == table.data() ? "\n" : ",\n").append(dump_json(encode_entry(entry)));
    }
    return text.append(table_end);
}

FileTable decode_table(std::string_view text, uint64_t layer_size) {
    FileTable table;
    const auto lines = static_cast<size_t>(std::count(text.begin(), text.end(), '\n'));
    if (lines > max_entries + 2 || !text.starts_with(table_start) || !text.ends_with(table_end)) {
        throw Error(
            Exit::damaged,
            fmt::format("a file table is malformed, or has more than the limit of {} entries", max_entries));
    }
    table.reserve(std::min(lines, text.size() / 16));
    text = after(text.substr(0, text.size() - table_end.size()), "\n");
    for (; !text.empty();
         text = after(text, "\n")) { // line by line, since a JSON tree takes ten times the memory
        const std::string_view line = trim(before(text, "\n"), ",");
        if (line.size() > max_line_size) {
            throw Error(Exit::damaged, fmt::format("a file table's entry is larger than the limit of {}",
                                                   human_size(max_line_size)));
        }
        table.push_back(read_json(line, "a file table", Exit::damaged,
                                  [&](const Json& json) { return decode_entry(json, layer_size); }));
        if (table.size() > 1 && table.end()[-2].path >= table.back().path) {
            refuse(table.back(), "is repeated or out of order");
        }
    }
    return table;
}

const FileEntry* find_entry(const FileTable& table, std::string_view path) {
    const auto found = std::partition_point(table.begin(), table.end(),
                                            [&](const FileEntry& entry) { return entry.path < path; });
    return found != table.end() && found->path == path ? &*found : nullptr;
}

} // namespace envpack
