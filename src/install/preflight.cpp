#include "install/preflight.hpp"

#include "audit/audit.hpp"
#include "base/fs.hpp"
#include "base/path.hpp"
#include "base/report.hpp"
#include "install/bytecode.hpp"
#include "patchers/c_string.hpp"
#include "platform/windows_names.hpp"

#include <algorithm>

namespace envpack {
namespace {

/// A binary has room for a prefix only as long as the placeholder that it was built with.
void check_room(const Plan& plan, const std::string& prefix, Findings& findings) {
    const PlannedFile* tightest = nullptr;
    size_t limit = prefix.size();
    for (const PlannedFile& file : plan.files) {
        const Patches& patches = *file.entry->patches;
        for (const Site& site : patches.sites) {
            if (site.kind != SiteKind::c_string) {
                continue;
            }
            const size_t room = c_string_room(site, patches.placeholder);
            if (room < limit) {
                limit = room;
                tightest = &file;
            }
        }
    }
    if (tightest != nullptr) {
        findings.push_back({
            .rule = Rule::prefix_length,
            .severity = Severity::refusal,
            .message = fmt::format("the prefix has {} bytes, but {} of {} has room for {}", prefix.size(),
                                   tightest->path, tightest->package->label(), limit),
            .hint = fmt::format(
                "choose a prefix of at most {} bytes; a short symbolic link to a folder will do", limit),
        });
    }
}

bool is_script_with_prefix(const PlannedFile& file) {
    if (!file.entry->executable && !file.path.ends_with(".sh")) {
        return false;
    }
    return std::ranges::any_of(file.entry->patches->sites,
                               [](const Site& site) { return site.kind == SiteKind::text; });
}

void check_shell_characters(const Plan& plan, const std::string& prefix, Findings& findings) {
    const size_t special_at = prefix.find_first_of(" \t$'\"`\\&|()<>*?[]!#");
    if (special_at == std::string::npos) {
        return;
    }
    Strings scripts;
    for (const PlannedFile& file : plan.files) {
        if (is_script_with_prefix(file)) {
            scripts.push_back(file.path);
        }
    }
    if (!scripts.empty()) {
        findings.push_back({
            .rule = Rule::prefix_characters,
            .severity = Severity::warning,
            .message =
                fmt::format("the prefix contains '{}', which packages' own shell scripts may not quote: {}",
                            prefix[special_at], join_some(scripts)),
            .hint = "if you need those scripts, choose a prefix without it",
        });
    }
}

void check_windows_room(const Plan& plan, const std::string& prefix, Findings& findings) {
    const WindowsRoom room = room_on_windows(plan);
    if (room.deepest != nullptr && windows_length(prefix) > room.longest_prefix) {
        findings.push_back({
            .rule = Rule::prefix_length,
            .severity = Severity::refusal,
            .message =
                fmt::format("the prefix has {} characters, so the path of {} would pass Windows' limit of {}",
                            windows_length(prefix), room.deepest->path, longest_windows_path),
            .hint = fmt::format("choose a prefix of at most {} characters", room.longest_prefix),
        });
    }
}

/// Empty if it will do.
std::string windows_objection_to_prefix(const std::string& prefix) {
    if (prefix.starts_with('/')) {
        return "cmd cannot work in a network folder that has no drive letter";
    }
    if (const std::string root = prefix.substr(0, path::root_length(prefix)); !fs::is_folder(root)) {
        return fmt::format("there is no drive {}", trim(root, "/"));
    }
    if (contains(prefix, ';')) {
        return "';' separates the folders in PATH";
    }
    if (const size_t at = prefix.find_first_of("%!&^"); at != std::string::npos) {
        return fmt::format("cmd would take its '{}' for code, in batch files that use PATH", prefix[at]);
    }
    const std::string objection = windows_objection_to(prefix.substr(path::root_length(prefix)));
    return objection.empty() ? "" : "it " + objection;
}

void check_host(const Index& index, const Plan& plan, Findings& findings) {
    const RuntimeNeeds needs = needs_of(index, plan);
    const AskDriver ask_driver = needs.uses_gpu() ? AskDriver::yes : AskDriver::no;
    for (Finding& finding : audit_for_host(needs, describe_host(ask_driver))) {
        findings.push_back(std::move(finding));
    }
}

void check_base_python(const Index& index, Findings& findings) {
    if (!index.python || index.python->base.empty()) {
        return;
    }
    const std::string needed = major_minor(index.python->version);
    const std::string found = python_version(index.python->base);
    if (major_minor(found) != needed) {
        findings.push_back({
            .rule = Rule::python_base,
            .severity = Severity::refusal,
            .message = fmt::format("it is a virtualenv that needs Python {} at {}, where this host has {}",
                                   needed, index.python->base, found.empty() ? "none" : found),
            .hint = fmt::format("install the system's python{}, or build from a manifest with `python: {}`, "
                                "which carries its own",
                                needed, needed),
        });
    }
}

} // namespace

std::string checked_prefix(const std::string& given) {
    const auto refuse = [&](std::string_view cause) {
        return Error(Exit::usage, fmt::format("cannot use the prefix '{}': {}", escape_bytes(given), cause),
                     "choose another folder");
    };
    if (given.empty()) {
        throw refuse("it is empty");
    }
    std::string prefix = fs::absolute(given);
    if (native_platform().is_windows()) {
        if (const std::string objection = windows_objection_to_prefix(prefix); !objection.empty()) {
            throw refuse(objection);
        }
        return prefix;
    }
    const size_t separator_at = prefix.find_first_of(":;");
    if (separator_at != std::string::npos) {
        throw refuse(fmt::format("'{}' separates the folders in LD_LIBRARY_PATH", prefix[separator_at]));
    }
    if (std::any_of(prefix.begin(), prefix.end(), [](unsigned char letter) { return letter < ' '; })) {
        throw refuse("it contains a newline or another control character");
    }
    const std::string without_braces = replace_all(prefix, "${", "$");
    for (const char* token : {"$ORIGIN", "$LIB", "$PLATFORM"}) {
        if (contains(without_braces, token)) {
            throw refuse(fmt::format("the dynamic loader would expand {}", token));
        }
    }
    if (!is_utf8(prefix)) {
        throw refuse("it is not UTF-8, so Python's own sources could not hold it");
    }
    return prefix;
}

Findings check_prefix(const Plan& plan, const std::string& prefix) {
    Findings findings;
    if (native_platform().is_windows()) {
        check_windows_room(plan, prefix, findings);
        return findings;
    }
    check_room(plan, prefix, findings);
    check_shell_characters(plan, prefix, findings);
    return findings;
}

void warn_of_mentions(const Strings& paths, const Strings& prefixes) {
    if (!paths.empty()) {
        report::warn(
            fmt::format("{} will still name {}, in data that cannot be rewritten safely:{}",
                        counted(paths.size(), "file"), join(prefixes, " or "), indented(join(paths, "\n"))),
            "mostly these are paths in messages or debugging data; install a package again if it misbehaves");
    }
}

void require_own_platform(const Bundle& bundle) {
    const Target& target = bundle.index().target;
    if (!target.is_native()) {
        throw Error(Exit::unsuited,
                    fmt::format("cannot install {}: it is for {}, and this program is for {}", bundle.name(),
                                target.subdir, native_platform().subdir),
                    fmt::format("take it to such a server, with the installer that it carries; for this one, "
                                "build it with --platform {}",
                                native_platform().subdir));
    }
}

Findings preflight(const Index& index, const Plan& plan, const InstallOptions& options) {
    Findings findings = check_prefix(plan, options.prefix);
    if (options.destdir.empty()) {
        check_host(index, plan, findings);
        check_base_python(index, findings);
    }
    return findings;
}

} // namespace envpack
