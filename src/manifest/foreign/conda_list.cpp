#include "manifest/foreign/conda_list.hpp"

#include "manifest/channel.hpp"
#include "manifest/other_systems.hpp"

#include <algorithm>

namespace envpack {
namespace {

/// pip has no single "=", and no line with two of them apart.
bool is_exported_line(std::string_view line) {
    const Strings fields = split(line, '=');
    return fields.size() == 3 && !has(fields, "") &&
           line.find_first_of(" <>!~;@/,") == std::string_view::npos;
}

Strings lines_without_comments(std::string_view text) {
    Strings lines;
    for (const auto& line : split(text, '\n')) {
        lines.emplace_back(trim(before(line, "#")));
    }
    return lines;
}

} // namespace

bool is_conda_list(std::string_view text) {
    const Strings lines = lines_without_comments(text);
    const auto first = std::ranges::find_if(lines, [](const std::string& line) { return !line.empty(); });
    if (first == lines.end()) {
        return false;
    }
    // People put pip's lines, or a whole environment.yml, under conda's heading.
    const auto is_not_condas = [](const std::string& line) {
        return contains(line, "==") || line.starts_with('-') || line.ends_with(':');
    };
    const bool has_heading = contains(text, "conda create --name <env> --file");
    return is_exported_line(*first) || (has_heading && std::ranges::none_of(lines, is_not_condas));
}

void read_conda_list(const std::string& text, const std::string& file, Manifest& manifest) {
    if (manifest.channels.empty()) {
        manifest.channels = {{.name = std::string(configured_channels)}};
    }
    Export listed{.platform = std::string(trim(before(after(text, "# platform:"), "\n")))};
    const Strings lines = lines_without_comments(text);
    for (size_t i = 0; i < lines.size(); ++i) {
        const std::string& line = lines[i];
        const std::string origin = origin_of(file, i + 1);
        if (!is_utf8(line)) {
            throw NotUtf8(file, i + 1);
        }
        if (is_exported_line(line) && has({"pypi_0", "dev_0"}, split(line, '=').back())) {
            const Strings fields = split(line, '=');
            listed.pip.push_back(parse_requirement(fields[0] + "==" + fields[1], manifest.folder(), origin));
        } else if (!line.empty()) {
            listed.conda.push_back(parse_conda_package(line, origin, manifest));
        }
    }
    if (!listed.pip.empty() && manifest.pip.packages.empty()) {
        manifest.pip.flags.emplace_back("--no-deps");
    }
    add_export(listed, file, manifest);
}

} // namespace envpack
