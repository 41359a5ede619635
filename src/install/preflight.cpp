#include "install/preflight.hpp"

#include "audit/audit.hpp"
#include "base/fs.hpp"
#include "base/report.hpp"
#include "install/bytecode.hpp"
#include "patchers/c_string.hpp"

#include <algorithm>

namespace envpack {
namespace {

void check_room(const Plan& plan, const std::string& prefix, Findings& findings) {
    const PlannedFile* tightest = nullptr;
    size_t limit = prefix.size();
    for (const PlannedFile& file : plan.files) {
        const Patches& patches = file.entry->patches;
        for (const Site& site : patches.sites) {
            if (site.kind == SiteKind::c_string && c_string_room(site, patches.placeholder) < limit) {
                limit = c_string_room(site, patches.placeholder);
                tightest = &file;
            }
        }
    }
    if (tightest != nullptr) {
        findings.push_back(
            {Rule::prefix_length, Severity::refusal,
             fmt::format("the prefix has {} bytes, but {} of {} has room for {}", prefix.size(),
                         tightest->path, tightest->package->label(), limit),
             fmt::format("choose a prefix of at most {} bytes; a short symbolic link to a folder will do",
                         limit)});
    }
}

void check_shell_characters(const Plan& plan, const std::string& prefix, Findings& findings) {
    const size_t odd = prefix.find_first_of(" \t$'\"`\\&|()<>*?[]!#");
    if (odd == std::string::npos) {
        return;
    }
    Strings scripts;
    for (const PlannedFile& file : plan.files) {
        const auto& sites = file.entry->patches.sites;
        if ((file.entry->executable || file.path.ends_with(".sh")) &&
            std::any_of(sites.begin(), sites.end(),
                        [](const Site& site) { return site.kind == SiteKind::text; })) {
            scripts.push_back(file.path);
        }
    }
    if (!scripts.empty()) {
        findings.push_back(
            {Rule::prefix_characters, Severity::warning,
             fmt::format("the prefix contains '{}', which packages' own shell scripts may not quote: {}",
                         prefix[odd], join_some(scripts)),
             "if you need those scripts, choose a prefix without it"});
    }
}

void check_base_python(const Index& index, Findings& findings) {
    if (!index.python || index.python->base.empty()) {
        return;
    }
    const std::string wanted = major_minor(index.python->version);
    if (const std::string found = python_version(index.python->base); major_minor(found) != wanted) {
        findings.push_back(
            {Rule::python_base, Severity::refusal,
             fmt::format("it is a virtualenv that needs Python {} at {}, where this host has {}", wanted,
                         index.python->base, found.empty() ? "none" : found),
             fmt::format("install the system's python{}, or build from a manifest with `python: {}`, which "
                         "carries its own",
                         wanted, wanted)});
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
    if (const size_t at = prefix.find_first_of(":;"); at != std::string::npos) {
        throw refuse(fmt::format("'{}' separates the folders in LD_LIBRARY_PATH", prefix[at]));
    }
    if (std::any_of(prefix.begin(), prefix.end(), [](unsigned char letter) { return letter < ' '; })) {
        throw refuse("it contains a newline or another control character");
    }
    for (const char* token : {"$ORIGIN", "$LIB", "$PLATFORM"}) {
        if (contains(replace_all(prefix, "${", "$"), token)) {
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
    check_room(plan, prefix, findings);
    check_shell_characters(plan, prefix, findings);
    return findings;
}

void warn_of_mentions(const Strings& paths, const Strings& prefixes) {
    if (!paths.empty()) {
        report::warn(
            fmt::format("{} will still name {}, in binary data that cannot be rewritten safely:{}",
                        counted(paths.size(), "file"), join(prefixes, " or "), indented(join(paths, "\n"))),
            "mostly these are paths in messages or debugging data; install a package again if it misbehaves");
    }
}

Findings preflight(const Index& index, const Plan& plan, const InstallOptions& options) {
    if (index.target.subdir != native_platform().subdir) {
        throw Error(Exit::unsuited, fmt::format("cannot install {}: it is for {}, and this program is for {}",
                                                index.name, index.target.subdir, native_platform().subdir));
    }
    Findings findings = check_prefix(plan, options.prefix);
    if (options.destdir.empty()) {
        const RuntimeNeeds needs = needs_of(index, plan);
        for (Finding& finding :
             audit_for_host(needs, describe_host(needs.uses_gpu() ? AskDriver::yes : AskDriver::no))) {
            findings.push_back(std::move(finding));
        }
        check_base_python(index, findings);
    }
    return findings;
}

} // namespace envpack
