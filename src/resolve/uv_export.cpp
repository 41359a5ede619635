#include "resolve/uv_export.hpp"

#include "base/fs.hpp"
#include "base/json.hpp"
#include "fetch/redaction.hpp"
#include "manifest/foreign/pylock.hpp"
#include "manifest/foreign/pyproject.hpp"
#include "package/metadata.hpp"
#include "resolve/solver.hpp"

namespace envpack {
namespace {

bool is_root_project(const Yaml& package) {
    return package["source"]["editable"].text() == "." || package["source"]["virtual"].text() == ".";
}

/// uv wants a pyproject.toml beside its lock, though it takes only the project's name from that.
std::string pyproject_for(const Yaml& root, const ProjectSource& source) {
    for (const Yaml& package : root["package"].items()) {
        const bool is_the_member = package["name"].text() == normal_name(source.project_name);
        if (source.is_one_member ? is_the_member : is_root_project(package)) {
            return fmt::format("[project]\nname = {}\nversion = \"0\"\n",
                               json_quoted(package["name"].text()));
        }
    }
    std::string text = "[tool.uv.workspace]\nmembers = []\n[dependency-groups]\n";
    for (const auto& group : root["manifest"]["dependency-groups"].keys()) {
        text += json_quoted(group) + " = []\n";
    }
    return text;
}

/// Some indexes give no hashes. uv would download each such file to export it, for every platform, so it is
/// shown a hash of zeros instead. uv writes one line for each file.
std::string with_blank_hashes(const std::string& text) {
    Strings lines = split(text, '\n');
    for (std::string& line : lines) {
        const std::string_view table = trim(line).starts_with("sdist = ") ? after(line, "= ") : trim(line);
        if ((table.starts_with("{ url = ") || table.starts_with("{ path = ")) &&
            !contains(table, " hash = ")) {
            line.insert(line.find('{') + 1, fmt::format(" hash = \"sha256:{}\",", Digest().hex()));
        }
    }
    return join(lines, "\n");
}

/// Puts back what the export has changed or left out.
void restore_from_lock(Candidate& candidate, const std::map<std::string, std::string>& versions,
                       const std::string& file) {
    candidate.origin = file; // the export's lines are not the lock's
    if (candidate.version.empty() && versions.contains(candidate.name)) {
        candidate.version = versions.at(candidate.name);
    }
    for (CandidateFile& one : candidate.files) {
        if (one.sha256 == Digest()) {
            one.sha256.reset();
        }
    }
}

/// uv would refuse the same, but without saying what there is.
void check_uv_selection(const Yaml& root, const ProjectSource& source) {
    Strings groups = root["manifest"]["dependency-groups"].keys();
    Strings extras;
    const Strings members = root["manifest"]["members"].texts();
    for (const Yaml& package : root["package"].items()) {
        if (!is_root_project(package) && !has(members, package["name"].text())) {
            continue;
        }
        for (const Yaml& table : {package["dev-dependencies"], package["metadata"]["requires-dev"]}) {
            for (const auto& group : table.keys()) {
                add_unique(groups, group);
            }
        }
        Strings own = package["optional-dependencies"].keys();
        append(own, package["metadata"]["provides-extras"].texts());
        for (const auto& extra : own) {
            add_unique(extras, extra);
        }
    }
    source.check_selection(groups, extras);
}

} // namespace

ForeignLock export_uv_lock(BuildContext& context) {
    const ProjectSource& source = *context.manifest.from;
    const std::string text = read_user_text(source.file, largest_foreign_lock);
    const Yaml root = Yaml::parse_toml(text, source.file);
    if (root["version"].required_text() != "1") {
        throw unknown_format_version(root["version"].origin(), root["version"].text(), "1");
    }
    check_uv_selection(root, source);

    const fs::TempFolder folder(context.cache.folder("tmp"));
    write_file(folder / "uv.lock", with_blank_hashes(without_foreign_comments(text, source.file)));
    write_file(folder / pyproject_name, pyproject_for(root, source));
    Command command = solver_command("uv", {"export", "--frozen", "--offline", "--no-config", "--no-cache",
                                            "--quiet", "--no-python-downloads", "--no-default-groups",
                                            "--output-file", "pylock.toml"});
    command.arguments.push_back(source.is_one_member ? "--package=" + source.project_name : "--all-packages");
    for (const auto& group : source.groups) {
        command.arguments.push_back("--group=" + group);
    }
    for (const auto& extra : source.extras) {
        command.arguments.push_back("--extra=" + extra);
    }
    command.folder = folder.path();
    const ProcessResult outcome = run_process(command);
    if (!outcome.ok()) {
        throw Error(Exit::usage,
                    fmt::format("cannot read {}: uv {}", source.file, url::redacted_text(outcome.summary())),
                    "check the lock and the selection with `uv export --frozen`");
    }

    const Yaml exported = Yaml::parse_toml(read_file(folder / "pylock.toml"), source.file);
    const Platform& platform = context.manifest.target.platform();
    ForeignLock lock = read_pylock(exported, source.folder(), ProjectSource{.file = source.file}, platform);
    const Yaml supported = root["supported-markers"];
    std::map<std::string, std::string> versions;
    for (const Yaml& package : root["package"].items()) {
        versions[package["name"].text()] = package["version"].text();
    }
    lock.pip_for = [of_export = lock.pip_for, supported, versions, &platform,
                    &source](const std::string& python) {
        require_environment(supported, {.platform = &platform, .python = python});
        std::vector<Candidate> candidates = of_export(python);
        for (Candidate& candidate : candidates) {
            restore_from_lock(candidate, versions, source.file);
        }
        return candidates;
    };
    return lock;
}

} // namespace envpack
