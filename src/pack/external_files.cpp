#include "pack/external_files.hpp"

#include "base/file.hpp"
#include "base/fs.hpp"
#include "base/hash.hpp"
#include "base/path.hpp"
#include "base/report.hpp"
#include "package/local_files.hpp"
#include "patchers/prefix_scan.hpp"

#include <algorithm>

namespace envpack {

bool ExternalFiles::is_inside(const std::string& path) const {
    return std::any_of(m_prefixes.begin(), m_prefixes.end(),
                       [&](const auto& prefix) { return path::within(path, prefix); });
}

bool ExternalFiles::bring_in(const std::string& source, const std::string& path, const std::string& cause,
                             PackedFiles& files) const {
    if (!m_include || !fs::exists(source)) {
        report::warn(fmt::format("{} {}, outside the environment", cause, source),
                     fs::exists(source)
                         ? "the server must have that too; or add --include-external to bundle it"
                         : "it is not on this machine either");
        return false;
    }
    const LocalFiles local(source, [&](const std::string& name) {
        return has({".git", "__pycache__"}, path::name(name)) || is_inside(path::join(source, name));
    });
    for (const auto& [entry, file] : local.items()) {
        if (entry.type != FileType::folder) {
            files[fs::is_folder(source) ? path::join(path, entry.path) : path] = {file, {}, entry.target};
        }
    }
    report::step(fmt::format("Bundling {} as {}", source, path));
    return true;
}

void ExternalFiles::settle_link(const std::string& path, PackedFiles& files) const {
    const PackedFile link = files.at(path);
    const std::string reached =
        path::normal(path::join(path::join(m_prefixes[0], path::parent(path)), link.target));
    if (is_inside(reached)) {
        files[path].target = path::follow(path, link.target)
                                 ? link.target
                                 : relative_target(path, reached, m_prefixes).value_or(".");
        return;
    }
    files.erase(path);
    if (!bring_in(reached, path, fmt::format("the link {} leads to", path), files)) {
        files[path] = {link.source, {}, reached};
    }
}

/// A .pth or .egg-link file has a folder on each line; setuptools' finder has them in quotes on one.
void ExternalFiles::settle_python_path(const std::string& path, PackedFiles& files) const {
    const std::string original = read_file(files.at(path).source);
    std::string text;
    for (std::string line : split(original, '\n')) {
        Strings places;
        if (!path.ends_with(".py") && !line.starts_with('#') && !line.starts_with("import") &&
            !trim(line).empty() && trim(line) != ".") {
            places.emplace_back(trim(line));
        } else if (line.starts_with("MAPPING") || line.starts_with("NAMESPACES")) {
            places = words(line, "'\"");
            std::erase_if(places, [](const auto& word) { return !word.starts_with('/'); });
        }
        for (const auto& place : places) {
            const std::string full =
                path::normal(path::join(path::join(m_prefixes[0], path::parent(path)), place));
            const std::string suffix = !fs::exists(full) && fs::exists(full + ".py") ? ".py" : "";
            const std::string inside =
                fmt::format("share/external/{}/{}", sha256(full).hex().substr(0, 8), path::name(full));
            if (!is_inside(full) &&
                bring_in(full + suffix, inside + suffix,
                         fmt::format("{} adds to Python's path", path::name(path)), files)) {
                line = replace_all(line, place, path::join(m_prefixes[0], inside));
            }
        }
        text += line + "\n";
    }
    text.pop_back();
    files[path].text = text == original ? std::nullopt : std::optional(text);
}

void ExternalFiles::settle(PackedFiles& files) const {
    for (const auto& [path, file] : PackedFiles(files)) {
        const std::string_view name = path::name(path);
        if (!file.target.empty()) {
            settle_link(path, files);
        } else if (path::name(path::parent(path)) == "site-packages" &&
                   (name.ends_with(".pth") || name.ends_with(".egg-link") ||
                    (name.starts_with("__editable__") && name.ends_with(".py")))) {
            settle_python_path(path, files);
        }
    }
}

} // namespace envpack
