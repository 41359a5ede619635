#include "install/file_taking.hpp"

#include "base/report.hpp"

namespace envpack {
namespace {

/// Returns `read()`, or the type's empty value if the donor's disk or its permissions get in the way.
template <typename Read>
auto unless_unreadable(Read read) -> decltype(read()) {
    try {
        return read();
    } catch (const Error& problem) {
        report::detail(problem.what());
        return {};
    }
}

fs::Status status_in_donor(const DonorFile& source) {
    return unless_unreadable([&] { return fs::status(source.location()); });
}

bool is_installed_at(const std::string& location, const PlannedFile& file, const std::string& prefix) {
    return unless_unreadable([&] { return is_installed_form(File::open(location), *file.entry, prefix); });
}

/// A file that somebody else owns or may write could be changed after it was checked. One that its owner has
/// made read-only will do.
bool has_permissions_of_new_file(const fs::Status& status, const FileEntry& entry,
                                 const fs::Permissions& folder) {
    constexpr unsigned writing_bits = 0222;
    unsigned wanted = folder.mode & (entry.executable ? 0777U : 0666U);
    if (entry.is_private) {
        wanted &= 0700U;
    }
    const fs::Permissions& found = status.permissions;
    const bool has_mode = (found.mode | (wanted & writing_bits)) == wanted && !status.sets_ids;
    return has_mode && found.owner == folder.owner && found.group == folder.group;
}

/// `taken` if nothing speaks against a link but the file's bytes, which are not read.
TakeOutcome judge_link(const DonorFile& source, const PlannedFile& file, const fs::Status& folder) {
    if (!can_share_bytes(*source.file.entry, *file.entry)) {
        return TakeOutcome::unsuitable;
    }
    const fs::Status status = status_in_donor(source);
    if (status.kind != fs::Kind::file) {
        return TakeOutcome::damaged;
    }
    // Only a Python source's time matters, because its bytecode is valid for that one time.
    const bool has_other_time = file.path.ends_with(".py") && status.mtime != file.entry->mtime;
    const bool is_meant_to_differ = source.file.entry->executable != file.entry->executable ||
                                    source.file.entry->is_private != file.entry->is_private;
    if (has_other_time || is_meant_to_differ) {
        return TakeOutcome::unsuitable;
    }
    if (status.identity.device != folder.identity.device) {
        return TakeOutcome::other_file_system;
    }
    if (!has_permissions_of_new_file(status, *file.entry, folder.permissions)) {
        return TakeOutcome::other_permissions;
    }
    return TakeOutcome::taken;
}

/// Closes the new file, and removes it unless it was taken.
TakeOutcome finish_taking(File output, const PlannedFile& file, TakeOutcome outcome) {
    if (outcome == TakeOutcome::taken) {
        output.set_mtime(file.entry->mtime);
    }
    output.close();
    if (outcome != TakeOutcome::taken) {
        fs::remove_tree(output.path());
    }
    return outcome;
}

} // namespace

bool can_share_bytes(const FileEntry& left, const FileEntry& right) {
    return !left.patches->depend_on_prefix() && left.patches->sites == right.patches->sites;
}

TakeOutcome link_from(const DonorFile& source, const PlannedFile& file, const Destination& destination,
                      const fs::Status& folder) {
    const TakeOutcome verdict = judge_link(source, file, folder);
    if (verdict != TakeOutcome::taken) {
        return verdict;
    }
    const std::string location = path::join(destination.root, file.path);
    if (!fs::try_hard_link(source.location(), location)) {
        return TakeOutcome::link_refused;
    }
    // The donor's name may have led to another file by now, so it is the new name that is checked.
    const fs::Status linked = fs::status(location);
    const bool is_suitable =
        linked.kind == fs::Kind::file && has_permissions_of_new_file(linked, *file.entry, folder.permissions);
    if (is_suitable && is_installed_at(location, file, destination.prefix)) {
        return TakeOutcome::taken;
    }
    fs::remove_tree(location);
    return TakeOutcome::damaged;
}

TakeOutcome clone_from(const DonorFile& source, const PlannedFile& file, const Destination& destination) {
    if (!can_share_bytes(*source.file.entry, *file.entry)) {
        return TakeOutcome::unsuitable;
    }
    if (status_in_donor(source).kind != fs::Kind::file) {
        return TakeOutcome::damaged;
    }
    const File input = unless_unreadable([&] { return File::open(source.location()); });
    if (input.descriptor() == -1) {
        return TakeOutcome::damaged;
    }
    File output = create_for(*file.entry, path::join(destination.root, file.path));
    TakeOutcome outcome = TakeOutcome::unsuitable;
    if (output.try_clone(input)) {
        const bool is_intact =
            unless_unreadable([&] { return is_installed_form(output, *file.entry, destination.prefix); });
        outcome = is_intact ? TakeOutcome::taken : TakeOutcome::damaged;
    }
    return finish_taking(std::move(output), file, outcome);
}

TakeOutcome copy_from(const DonorFile& source, const PlannedFile& file, const Destination& destination) {
    constexpr uint64_t write_back_range = 8 * mib;
    File output = create_for(*file.entry, path::join(destination.root, file.path));
    const Patcher patcher(*file.entry->patches, destination.prefix);
    uint64_t written_back = 0;
    bool is_writing = false;
    const auto write = [&](uint64_t offset, std::string_view bytes) {
        is_writing = true;
        patcher.apply(offset, bytes,
                      [&](uint64_t at, std::string_view patched) { output.write_at(at, patched); });
        if (destination.sync == Sync::yes && offset >= written_back + write_back_range) {
            output.start_write_back(written_back, write_back_range);
            written_back += write_back_range;
        }
        is_writing = false;
    };
    bool is_intact = false;
    try {
        is_intact = source.donor.is_pristine(source.file, write);
    } catch (const Error& problem) {
        if (is_writing) {
            throw;
        }
        report::detail(problem.what());
    }
    return finish_taking(std::move(output), file, is_intact ? TakeOutcome::taken : TakeOutcome::damaged);
}

bool can_clone_in(const std::string& folder) {
    const File original = File::scratch(folder);
    original.write_at(0, "trial");
    return File::scratch(folder).try_clone(original);
}

bool can_clone_from(const Installation& donor, const std::string& folder) {
    return unless_unreadable([&] { return File::open(donor / state_file).can_be_cloned_into(folder); });
}

bool can_copy_from(const DonorFile& source) {
    return unless_unreadable([&] { return source.donor.is_pristine(source.file); });
}

} // namespace envpack
