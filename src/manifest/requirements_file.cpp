#include "manifest/requirements_file.hpp"

#include "base/fs.hpp"
#include "base/path.hpp"
#include "fetch/url.hpp"
#include "manifest/user_text.hpp"

namespace envpack {
namespace {

constexpr size_t max_files = 256;

std::string_view without_comment(std::string_view line) {
    for (size_t at = 0; (at = line.find('#', at)) != std::string_view::npos; ++at) {
        // pip wants a blank before it. Without one it is still a comment, unless it is part of a location.
        if (at == 0 || line[at - 1] == ' ' || line[at - 1] == '\t' || !contains(line.substr(0, at), "/")) {
            return trim(line.substr(0, at));
        }
    }
    return trim(line);
}

std::string long_option(std::string_view name) {
    static const std::map<std::string, std::string, std::less<>> options{{"-r", "--requirement"},
                                                                         {"-c", "--constraint"},
                                                                         {"-i", "--index-url"},
                                                                         {"-f", "--find-links"},
                                                                         {"-e", "--editable"}};
    const auto found = options.find(lower(name));
    return found == options.end() ? lower(name) : found->second;
}

class Reader {
public:
    explicit Reader(Manifest& manifest) : m_manifest(manifest), m_pip(manifest.pip) {}

    /// Where a line stands, and which list its requirements go to.
    struct Place {
        std::string origin;
        std::string folder;
        std::vector<Requirement>& list;
    };

    void read_file(const std::string& file, std::vector<Requirement>& list) {
        const Strings lines = split(replace_all(read_user_text(file), "\xE3\x80\x80", " "), '\n');
        const std::string folder(path::parent(fs::absolute(file)));
        for (size_t i = 0; i < lines.size(); ++i) {
            const Place place{fmt::format("{}:{}", file, i + 1), folder, list};
            std::string line(without_comment(lines[i]));
            while (line.ends_with('\\')) {
                line.back() = ' ';
                line += ++i < lines.size() ? without_comment(lines[i]) : "";
            }
            read_line(trim(line), place);
        }
    }

    void read_line(std::string_view line, const Place& place) {
        if (line == "@EXPLICIT") {
            throw mistake(place.origin, "this is conda's explicit list, not a requirements file",
                          "give the output of `conda env export`");
        }
        while (line.starts_with('-')) {
            const size_t length =
                line.starts_with("--") ? std::min(line.find_first_of(" \t="), line.size()) : 2;
            const std::string option = long_option(line.substr(0, length));
            line = trim(line.substr(std::min(length, line.size())), " \t=");
            if (option == "--pre" || option == "--no-index") {
                add_unique(m_pip.flags, option);
            } else if (!has({"--editable", "--prefer-binary", "--require-hashes"}, option)) {
                const std::string_view value = before(line, " -");
                read_option(option, std::string(trim(value, " \t\"'")), place);
                line = trim(line.substr(value.size()));
            }
        }
        if (!line.empty()) {
            Requirement requirement = parse_requirement(line, place.folder, place.origin);
            if (requirement.name != "pkg-resources") { // Debian's virtualenvs list it, and no index has it
                place.list.push_back(std::move(requirement));
            }
        }
    }

private:
    void read_option(const std::string& option, const std::string& value, const Place& place) {
        if (!has({"--requirement", "--constraint", "--index-url", "--extra-index-url", "--find-links",
                  "--trusted-host", "--no-binary", "--only-binary", "--use-feature"},
                 option)) {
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
            m_pip.extra_indexes.push_back({"", {location}});
        } else if (option == "--find-links") {
            m_pip.find_links.push_back({"", {location}});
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
        if (++m_included > max_files) {
            throw mistake(place.origin,
                          fmt::format("it includes more files than the limit of {}", max_files));
        }
        m_open.push_back(fs::real_path(file));
        read_file(file, list);
        m_open.pop_back();
    }

    Manifest& m_manifest;
    PipSection& m_pip;
    Strings m_open;
    size_t m_included = 0;
};

} // namespace

void read_requirements_file(const std::string& file, Manifest& manifest) {
    Reader(manifest).read_file(file, manifest.pip.packages);
}

void read_requirements_line(std::string_view line, const std::string& origin, Manifest& manifest) {
    Reader(manifest).read_line(without_comment(line), {origin, manifest.folder(), manifest.pip.packages});
}

} // namespace envpack
