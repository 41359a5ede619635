#include "manifest/requirements_file.hpp"

#include "base/fs.hpp"
#include "base/path.hpp"
#include "base/process.hpp"
#include "fetch/url.hpp"
#include "manifest/user_text.hpp"

#include <map>

namespace envpack {
namespace {

constexpr size_t max_files = 256;

const Strings flag_options{"--pre", "--no-index", "--editable", "--prefer-binary", "--require-hashes"};
const Strings value_options{"--requirement",     "--constraint",  "--index-url",
                            "--extra-index-url", "--find-links",  "--trusted-host",
                            "--no-binary",       "--only-binary", "--use-feature"};

constexpr std::string_view full_width_space = "\u3000";

/// pip wants a blank before a comment. Without one it is still a comment here, unless it is part of a
/// location.
bool starts_comment(std::string_view line, size_t hash) {
    const std::string_view earlier = line.substr(0, hash);
    return earlier.ends_with(' ') || earlier.ends_with('\t') || !contains(earlier, "/");
}

std::string_view without_comment(std::string_view line) {
    size_t hash = line.find('#');
    while (hash != std::string_view::npos && !starts_comment(line, hash)) {
        hash = line.find('#', hash + 1);
    }
    return trim(line.substr(0, hash));
}

/// A file's lines, without their comments.
Strings lines_of(const std::string& file) {
    const std::string text = replace_all(read_user_text(file), full_width_space, " ");
    Strings lines;
    for (const auto& line : split(text, '\n')) {
        lines.emplace_back(without_comment(line));
        if (!is_utf8(lines.back())) {
            throw NotUtf8(file, lines.size());
        }
    }
    return lines;
}

/// Of the option that starts the line.
size_t option_length(std::string_view line) {
    if (line.starts_with("--")) {
        return std::min(line.find_first_of(" \t="), line.size());
    }
    return std::min<size_t>(2, line.size());
}

/// pip takes any start of a long option that only one option has.
std::string long_option(std::string_view name) {
    static const std::map<std::string, std::string, std::less<>> options{
        {"-r", "--requirement"}, {"-c", "--constraint"}, {"-i", "--index-url"},
        {"-f", "--find-links"},  {"-e", "--editable"},   {"--pypi-url", "--index-url"}};
    const auto found = options.find(lower(name));
    if (found != options.end()) {
        return found->second;
    }
    Strings meant = flag_options;
    append(meant, value_options);
    std::erase_if(meant, [&](const std::string& option) { return !option.starts_with(lower(name)); });
    return meant.size() == 1 ? meant.front() : lower(name);
}

/// As pip does, for the variables that are set. Those in a URL may be secrets, and stay for `Http`.
std::string with_variables(std::string_view line) {
    Strings parts = split(line, ' ');
    for (std::string& word : parts) {
        const bool may_be_url = contains(word, "://") || contains(word, "/") || contains(word, "@");
        for (const auto& name : may_be_url ? Strings() : url::variables_in(word)) {
            const std::string value = variable(name.c_str());
            if (!value.empty() && !contains(value, "://") && !contains(value, "\n")) {
                word = replace_all(word, "${" + name + "}", value);
            }
        }
    }
    return join(parts, " ");
}

class RequirementsReader {
public:
    explicit RequirementsReader(Manifest& manifest) : m_manifest(manifest), m_pip(manifest.pip) {}

    /// Where a line stands, and which list its requirements go to.
    struct Place {
        std::string origin;
        std::string folder;
        std::vector<Requirement>& list;
    };

    void read_file(const std::string& file, std::vector<Requirement>& list) {
        const Strings lines = lines_of(file);
        const std::string folder(path::parent(fs::absolute(file)));
        for (size_t i = 0; i < lines.size(); ++i) {
            const Place place{.origin = origin_of(file, i + 1), .folder = folder, .list = list};
            std::string line = lines[i];
            while (line.ends_with('\\')) {
                line.back() = ' ';
                if (i + 1 < lines.size()) {
                    ++i;
                    line += lines[i];
                }
            }
            read_line(trim(line), place);
        }
    }

    void read_line(std::string_view written, const Place& place) {
        const std::string expanded = with_variables(written);
        std::string_view line = expanded;
        if (line == "@EXPLICIT") {
            throw mistake(place.origin, "this is conda's explicit list, not a requirements file",
                          "give it as the manifest, or under `from`");
        }
        while (line.starts_with('-')) {
            line = take_option(line, place);
        }
        if (!line.empty()) {
            Requirement requirement = parse_requirement(line, place.folder, place.origin);
            if (requirement.name != "pkg-resources") { // Debian's virtualenvs list it, and no index has it
                place.list.push_back(std::move(requirement));
            }
        }
    }

private:
    /// Reads the option that starts the line, with its value, and returns the rest.
    std::string_view take_option(std::string_view line, const Place& place) {
        const size_t length = option_length(line);
        const std::string option = long_option(line.substr(0, length));
        const std::string_view rest = trim(line.substr(length), " \t=");
        if (option == "--pre" || option == "--no-index") {
            add_unique(m_pip.flags, option);
            return rest;
        }
        if (has(flag_options, option)) {
            return rest;
        }
        const std::string_view value = before(rest, " -");
        read_option(option, std::string(trim(value, " \t\"'")), place);
        return trim(rest.substr(value.size()));
    }

    void read_option(const std::string& option, const std::string& value, const Place& place) {
        if (!has(value_options, option)) {
            throw mistake(place.origin, fmt::format("a requirements file has no option {}", option));
        }
        if (value.empty()) {
            throw mistake(place.origin, fmt::format("{} needs a value", option));
        }
        const std::string location = url::locate(value, place.folder);
        if (option == "--requirement" || option == "--constraint") {
            include(location, option == "--constraint" ? m_pip.constraints : m_pip.packages, place);
        } else if (option == "--index-url" && m_pip.mirrors.empty()) {
            m_pip.mirrors = {location};
        } else if (option.ends_with("index-url") && !has(m_pip.mirrors, location)) {
            m_pip.extra_indexes.push_back({.mirrors = {location}});
        } else if (option == "--find-links") {
            m_pip.find_links.push_back({.mirrors = {location}});
        } else if (option == "--trusted-host") {
            m_manifest.insecure_hosts.push_back(lower(value));
        } else if (option.ends_with("-binary")) {
            for (const auto& name : words(lower(value), ", ")) {
                add_unique(m_pip.flags, fmt::format("{}={}", option, name));
            }
        }
    }

    void include(const std::string& file, std::vector<Requirement>& list, const Place& place) {
        if (!fs::exists(file)) {
            throw mistake(place.origin, fmt::format("there is no file {}", file),
                          "a relative path starts at this file's folder; download a remote file first");
        }
        if (has(m_open, fs::real_path(file))) {
            throw mistake(place.origin, fmt::format("{} includes itself", file));
        }
        ++m_included;
        if (m_included > max_files) {
            throw mistake(place.origin,
                          fmt::format("it includes more files than the limit of {}", max_files));
        }
        m_open.push_back(fs::real_path(file));
        read_file(file, list);
        m_open.pop_back();
    }

    Manifest& m_manifest;
    PipSection& m_pip;
    Strings m_open; ///< the included files that are being read
    size_t m_included = 0;
};

} // namespace

void read_requirements_file(const std::string& file, Manifest& manifest) {
    RequirementsReader(manifest).read_file(file, manifest.pip.packages);
}

void read_requirements_line(std::string_view line, const std::string& origin, Manifest& manifest) {
    const RequirementsReader::Place place{
        .origin = origin, .folder = manifest.folder(), .list = manifest.pip.packages};
    RequirementsReader(manifest).read_line(without_comment(line), place);
}

} // namespace envpack
