#include "resolve/repodata_files.hpp"

#include "base/day.hpp"
#include "base/file.hpp"
#include "base/json.hpp"

#include <functional>
#include <map>

namespace envpack {
namespace {

/// A timestamp is in milliseconds. One below this, which is the year 9999 in seconds, is in seconds.
constexpr double largest_in_seconds = 253402300799;

double seconds_of(const Json& record) {
    for (const char* key : {"indexed_timestamp", "timestamp"}) {
        if (member_of(record, key).is_number()) {
            const double time = member_of(record, key);
            return time > largest_in_seconds ? time / 1000 : time;
        }
    }
    return 0;
}

} // namespace

void cut_repodata_at(const std::string& file, const std::string& day) {
    const std::chrono::seconds end = (*parse_day(day) + std::chrono::days(1)).time_since_epoch();
    std::map<std::string, Strings> sections{{"packages", {}}, {"packages.conda", {}}};
    const auto take = [&](const Strings& keys, const Json& record) {
        const bool is_record = keys.size() == 2 && sections.contains(keys[0]);
        const bool is_of_later_revision = keys.size() == 3 && keys[0] == "v3"; // CEP 48
        if (is_record && seconds_of(record) < static_cast<double>(end.count())) {
            sections[keys[0]].push_back(json_quoted(keys[1]) + ":" + dump_json(record));
        }
        return is_record || (is_of_later_revision && seconds_of(record) >= static_cast<double>(end.count()));
    };
    Json rest = parse_json_in_pieces(read_file(file), "a channel's index", take);

    std::string text = "{";
    for (const auto& [name, records] : sections) {
        rest.erase(name);
        text += fmt::format("\"{}\":{{{}}},", name, join(records, ","));
    }
    rest.emplace("info", Json::object());
    replace_file(file, text + dump_json(rest).substr(1));
}

// This searches for the files' names, since parsing a large index takes several seconds.
std::vector<Strings> versions_in_repodata(const std::string& file, const Strings& names) {
    const std::string text = read_file(file);
    std::vector<Strings> versions;
    for (const auto& name : names) {
        Strings& found = versions.emplace_back();
        const std::string start = "\"" + name + "-";
        const std::boyer_moore_horspool_searcher searcher(start.begin(), start.end());
        for (auto at = searcher(text.begin(), text.end()); at.first != text.end();
             at = searcher(at.second, text.end())) {
            const std::string_view rest = before(std::string_view(at.second, text.end()), "\"");
            const bool is_file = rest.ends_with(".conda") || rest.ends_with(".tar.bz2");
            if (is_file && count_occurrences(rest, "-") == 1) {
                add_unique(found, std::string(before(rest, "-")));
            }
        }
    }
    return versions;
}

} // namespace envpack
