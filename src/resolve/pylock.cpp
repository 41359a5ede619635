#include "resolve/pylock.hpp"

#include "base/json.hpp"
#include "base/path.hpp"
#include "fetch/url.hpp"

#define TOML_ENABLE_FORMATTERS 0
#include <toml++/toml.h>

namespace envpack {
namespace {

using View = toml::node_view<const toml::node>;

std::string text_of(View value) {
    return value.value_or(std::string());
}

std::string location_of(View source, const std::string& folder) {
    if (source["url"]) {
        return url::locate(text_of(source["url"]), folder);
    }
    return path::normal(path::join(folder, text_of(source["path"])));
}

CandidateFile file_of(View source, const std::string& folder) {
    const std::string location = location_of(source, folder);
    const std::string name = source["name"] ? text_of(source["name"]) : url::file_name(location);
    return {.name = name,
            .location = location,
            .sha256 = Digest::from_hex(text_of(source["hashes"]["sha256"])),
            .size = source["size"].value_or(uint64_t{0})};
}

Candidate candidate_of(View package, const std::string& folder) {
    Candidate candidate{.name = text_of(package["name"]), .version = text_of(package["version"])};
    for (size_t i = 0; package["wheels"][i]; ++i) {
        candidate.files.push_back(file_of(package["wheels"][i], folder));
    }
    // Beside its wheels, a package has at most one of these.
    for (const std::string_view kind : {"sdist", "archive", "directory", "vcs"}) {
        const View source = package[kind];
        if (!source) {
            continue;
        }
        candidate.direct = kind != "sdist";
        candidate.subdirectory = path::normal(text_of(source["subdirectory"]));
        candidate.commit = text_of(source["commit-id"]);
        const bool is_one_file = kind == "sdist" || kind == "archive";
        if (is_one_file) {
            candidate.files.push_back(file_of(source, folder));
        } else {
            candidate.location = location_of(source, folder);
        }
    }
    return candidate;
}

} // namespace

std::vector<Candidate> read_pylock(const std::string& text, const std::string& folder) {
    try {
        const toml::table root = toml::parse(text);
        std::vector<Candidate> candidates;
        for (size_t i = 0; root["packages"][i]; ++i) {
            candidates.push_back(candidate_of(root["packages"][i], folder));
        }
        return candidates;
    } catch (const toml::parse_error& problem) {
        throw Error(Exit::failure, fmt::format("cannot understand uv's answer: {}", problem.description()));
    }
}

std::string pylock_preferences(const std::vector<PipPin>& pins) {
    std::string text;
    for (const PipPin& pin : pins) {
        if (!pin.direct) {
            text += fmt::format("{{name = {}, version = {}}},\n", json_quoted(pin.name),
                                json_quoted(pin.version));
        }
    }
    return fmt::format("lock-version = \"1.0\"\ncreated-by = \"envpack\"\npackages = [\n{}]\n", text);
}

} // namespace envpack
