#include "install/unlinked_files.hpp"

#include "base/interrupt.hpp"
#include "base/path.hpp"
#include "base/report.hpp"
#include "prefix/file_moves.hpp"
#include "prefix/prefix_files.hpp"

namespace envpack {
namespace {

bool is_exposed_link(const std::string& location) {
    const std::optional<fs::Status> status = fs::status_if_allowed(location);
    const bool is_linked = status && status->kind == fs::Kind::file && status->names > 1;
    return is_linked && (status->ours || fs::is_writable(location)) && fs::is_readable(location);
}

std::map<fs::Identity, std::string> locations_in(const Donors& donors) {
    std::map<fs::Identity, std::string> locations;
    for (const auto& donor : donors) {
        for (const PlannedFile& file : donor->plan.files) {
            std::string location = *donor / file.path;
            if (const std::optional<fs::Status> status = fs::status_if_allowed(location)) {
                locations.try_emplace(status->identity, std::move(location));
            }
        }
    }
    return locations;
}

} // namespace

std::vector<const PlannedFile*> linked_files(const std::string& root, const Plan& plan) {
    std::vector<const PlannedFile*> files;
    for (const PlannedFile& file : plan.files) {
        if (is_exposed_link(path::join(root, file.path))) {
            files.push_back(&file);
        }
    }
    return files;
}

UnlinkedFiles::UnlinkedFiles(std::string root, const Plan& plan, Sync sync) : m_root(std::move(root)) {
    for (const PlannedFile* file : linked_files(m_root, plan)) {
        const std::string location = path::join(m_root, file->path);
        m_copies.push_back({.location = location, .original = fs::status(location), .is_planned = true});
    }
    for (const auto& path : contents_of(m_root, std::string(state_folder)).files) {
        const std::string location = path::join(m_root, path);
        if (path::parent(path) != state_folder && is_exposed_link(location)) {
            m_copies.push_back({.location = location, .original = fs::status(location)});
        }
    }
    if (m_copies.empty()) {
        return;
    }
    report::step(fmt::format("Copying {}, so that no post-link script can change another prefix",
                             counted(m_copies.size(), "linked file")));
    const fs::TempFolder unfinished(path::join(m_root, state_folder));
    const File flushed = File::open(unfinished.path());
    for (size_t i = 0; i < m_copies.size(); ++i) {
        throw_if_interrupted();
        File copy = File::create(unfinished / std::to_string(i), Executable::no, Private::yes);
        copy_with_attributes(m_copies[i].location, copy);
        copy.close();
    }
    if (sync == Sync::yes) {
        flushed.sync_file_system();
    }
    for (size_t i = 0; i < m_copies.size(); ++i) {
        fs::rename(unfinished / std::to_string(i), m_copies[i].location);
        m_copies[i].status = fs::status(m_copies[i].location);
    }
}

/// As when a file is first linked, it is the new name that is checked.
bool UnlinkedFiles::link_again(const Copy& copy, const std::string& source, const std::string& trial) {
    if (!fs::try_hard_link(source, trial)) {
        return false;
    }
    const fs::Status linked = fs::status(trial);
    const bool has_old_attributes = linked.permissions == copy.original.permissions &&
                                    linked.mtime == copy.original.mtime && !linked.sets_ids;
    if (!has_old_attributes || !is_same_content(trial, copy.location)) {
        fs::remove_tree(trial);
        return false;
    }
    fs::rename(trial, copy.location);
    return true;
}

void UnlinkedFiles::link_again(const Donors& donors) const {
    if (m_copies.empty()) {
        return;
    }
    const std::map<fs::Identity, std::string> sources = locations_in(donors);
    const fs::TempFolder unfinished(path::join(m_root, state_folder));
    size_t count = 0;
    uint64_t size = 0;
    for (const Copy& copy : m_copies) {
        throw_if_interrupted();
        if (!copy.is_planned || fs::status_if_allowed(copy.location) != copy.status) {
            continue;
        }
        const auto source = sources.find(copy.original.identity);
        if (source == sources.end() || !link_again(copy, source->second, unfinished / "link")) {
            ++count;
            size += copy.status.size;
        }
    }
    if (count != 0) {
        report::warn(fmt::format("the post-link scripts ran on copies of {}, which now take {} of their own",
                                 counted(count, "linked file"), human_size(size)),
                     "such a link is kept only if the command names the other prefix with --reuse");
    }
}

} // namespace envpack
