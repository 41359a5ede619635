#include "resolve/lock_inputs.hpp"

#include "base/fs.hpp"
#include "base/path.hpp"
#include "fetch/url.hpp"
#include "manifest/project.hpp"

#include <algorithm>

namespace envpack {
namespace {

std::string request_of(const Requirement& requirement, const Manifest& manifest) {
    const std::string& location = requirement.location;
    if (!requirement.is_local()) {
        Strings hashes = requirement.hashes;
        std::sort(hashes.begin(), hashes.end());
        return requirement.line(without_credentials(location)) +
               (hashes.empty() ? "" : " hashes:" + sha256(join(hashes, " ")).hex().substr(0, 16));
    }
    const Digest content =
        fs::is_folder(location) ? project_files(location, manifest).digest() : sha256_of_file(location);
    return fmt::format("{} sha256:{}", requirement.line(path::relative(location, manifest.folder())),
                       content.hex());
}

} // namespace

LockInputs lock_inputs_of(const Manifest& manifest) {
    LockInputs requests{{"target", {manifest.target.describe()}}, {"pip_flags", manifest.pip.flags}};
    std::erase(requests["pip_flags"], "--no-index");
    for (const MatchSpec& request : manifest.conda_packages) {
        requests["conda"].push_back((request.channel.empty() ? "" : request.channel + "::") + request.spec());
    }
    const PipSection& pip = manifest.pip;
    for (const auto& [kind, list] : {std::pair("pip", &pip.packages),
                                     {"constraints", &pip.constraints},
                                     {"overrides", &pip.overrides}}) {
        for (const Requirement& requirement : *list) {
            requests[kind].push_back(request_of(requirement, manifest));
        }
    }
    for (const ArchiveSpec& archive : manifest.archives) {
        requests["archives"].push_back(archive.name);
    }
    for (auto& [kind, lines] : requests) {
        std::sort(lines.begin(), lines.end());
        lines.erase(std::unique(lines.begin(), lines.end()), lines.end());
    }
    std::erase_if(requests, [](const auto& entry) { return entry.second.empty(); });
    return requests;
}

bool still_fits(const Artifact& pin, const ArchiveSpec& request) {
    const auto has_name = [&](const std::string& location) { return url::file_name(location) == pin.file; };
    return request.sha256 ? pin.sha256 == request.sha256
                          : std::any_of(request.locations.begin(), request.locations.end(), has_name);
}

bool is_current(const Lock& lock, const LockInputs& requests, const Manifest& manifest) {
    const auto is_pinned = [&](const ArchiveSpec& request) {
        const Artifact* pin = find_pin(lock.archives, request.name);
        return pin != nullptr && still_fits(*pin, request);
    };
    const auto is_solved = [&](const MatchSpec& request) {
        return find_pin(lock.conda, request.name) != nullptr;
    };
    return lock.requests == requests &&
           std::all_of(manifest.archives.begin(), manifest.archives.end(), is_pinned) &&
           std::all_of(manifest.conda_packages.begin(), manifest.conda_packages.end(), is_solved) &&
           (lock.pip.empty() || find_pin(lock.conda, "python") != nullptr);
}

Strings input_changes(const LockInputs& before, const LockInputs& now) {
    Strings changes;
    for (const auto& [sign, from, against] : {std::tuple('-', &before, &now), {'+', &now, &before}}) {
        for (const auto& [kind, lines] : *from) {
            for (const auto& line : lines) {
                if (!against->contains(kind) || !has(against->at(kind), line)) {
                    changes.push_back(fmt::format("{}: {} {}", kind, sign, line));
                }
            }
        }
    }
    return changes;
}

} // namespace envpack
