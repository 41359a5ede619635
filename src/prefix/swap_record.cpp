#include "prefix/swap_record.hpp"

#include "base/file.hpp"
#include "base/json.hpp"
#include "base/path.hpp"
#include "bundle/damage.hpp"

namespace envpack {
namespace {

constexpr int swap_format = 1;

Json encode_paths(const Strings& paths) {
    Json list = Json::array();
    for (const auto& path : paths) {
        list.push_back(escape_bytes(path));
    }
    return list;
}

/// `file` is the journal's name, for the message.
std::string decode_path(const std::string& text, const std::string& file) {
    std::string path = percent_decode(text);
    if (!path::is_safe(path)) {
        throw LocatedDamage(
            Error(Exit::damaged,
                  fmt::format("cannot use the journal {}: it names a path outside the prefix", file)));
    }
    return path;
}

Strings decode_paths(const Strings& texts, const std::string& file) {
    Strings paths;
    for (const auto& text : texts) {
        paths.push_back(decode_path(text, file));
    }
    return paths;
}

} // namespace

std::string encode_swap_record(const SwapRecord& record) {
    Json json;
    json["swap"] = swap_format;
    json["source"] = record.source;
    json["backup"] = record.backup;
    json["out"] = encode_paths(record.out);
    json["in"] = encode_paths(record.in);
    json["pruned"] = encode_paths(record.pruned);
    json["made"] = encode_paths(record.made);
    json["rollback"] = record.is_rollback;
    return dump_json(json);
}

SwapRecord read_swap_record(const std::string& file) {
    return read_json(read_file(file), file, Exit::damaged, [&](const Json& json) {
        SwapRecord record;
        record.source = decode_path(json.at("source"), file);
        record.backup = decode_path(json.at("backup"), file);
        record.out = decode_paths(strings_at(json, "out"), file);
        record.in = decode_paths(strings_at(json, "in"), file);
        record.pruned = decode_paths(strings_at(json, "pruned"), file);
        record.made = decode_paths(strings_at(json, "made"), file);
        record.is_rollback = json.at("rollback");
        return record;
    });
}

bool is_swap_record(std::string_view journal) {
    const Json json = parse_json_or_null(journal);
    return member_of(json, "swap") == swap_format;
}

} // namespace envpack
