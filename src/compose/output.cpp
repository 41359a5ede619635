#include "compose/output.hpp"

#include "base/fs.hpp"
#include "base/path.hpp"
#include "base/report.hpp"
#include "compose/long_frames.hpp"

#include <algorithm>

namespace envpack {
namespace {

/// The path of the envpack-offline that stands beside this program. Fails if there is none.
std::string require_offline_program() {
    std::string file = path::join(path::parent(fs::own_program()), offline_member);
    if (!fs::exists(file)) {
        throw Error(Exit::failure,
                    fmt::format("cannot read {}, which every bundle carries: there is no such file", file),
                    "keep envpack and envpack-offline in one folder");
    }
    return file;
}

bool starts_with_text(const std::string& file) {
    constexpr size_t sample_size = 64;
    const std::string start = File::open(file).slice(0, sample_size);
    return !start.empty() && is_ascii(start) && start.find('\0') == std::string::npos;
}

/// `what` says what stands at that path.
Error output_is_taken(const std::string& file, std::string_view what) {
    return {Exit::usage, fmt::format("cannot write the bundle {}: that is {}", file, what),
            "give -o a file's name, such as env.tar.zst"};
}

void refuse_to_replace_other_things(const std::string& file) {
    const fs::Kind kind = fs::status(file, fs::Follow::yes).kind;
    if (kind == fs::Kind::absent) {
        return;
    }
    if (kind != fs::Kind::file) {
        throw output_is_taken(file, "not a regular file");
    }
    if (starts_with_text(file) && !contains(path::name(file), ".zst")) {
        throw output_is_taken(file, "a text file, which would be lost");
    }
}

/// Fails unless the file could be made. On success, it leaves nothing behind.
void try_creating(const std::string& file) {
    const Strings made = fs::make_folders(std::string(path::parent(file)));
    { const AtomicFile never_committed(file); }
    std::for_each(made.rbegin(), made.rend(), fs::remove_if_empty);
}

} // namespace

void check_output(const OutputOptions& options) {
    require_offline_program();
    refuse_to_replace_other_things(options.file);
    try_creating(options.file);
}

WrittenOutput write_output(Draft draft, const OutputOptions& options, const LayerStore& store,
                           Workers& workers) {
    if (options.max_frame != 0) {
        split_long_frames(draft, options.max_frame, store, workers);
    }
    const std::string program = read_file(require_offline_program());
    draft.index.installer = sha256(program).hex();
    const LayerPtr offline =
        store.get("bare " + draft.index.installer, [&](LayerWriter& writer) { writer.write_bare(program); });
    const auto write_to = [&](const File& file) {
        if (options.base) {
            return write_delta(draft, offline, *options.base, store, file, workers);
        }
        return write_bundle(file, draft.index, draft.contents(offline), workers);
    };

    WrittenOutput written;
    if (options.base) {
        written.changes = package_changes(options.base->index, draft.index);
    }
    if (options.self_extracting || options.part_size != 0) {
        // These forms are copied from a plain bundle.
        const File plain = File::scratch(store.scratch_folder());
        const WrittenBundle bundle = write_to(plain);
        const BundleForm form{.launcher = options.self_extracting ? program : "",
                              .part_size = options.part_size};
        written.id = bundle.id;
        written.files = write_bundle_files(options.file, form, plain, bundle.size, bundle.seal_offset,
                                           Seal{.id = bundle.id});
    } else {
        AtomicFile output(options.file);
        const WrittenBundle bundle = write_to(output.file());
        output.commit(Sync::yes);
        written.id = bundle.id;
        written.files = {options.file};
    }
    for (const auto& file : written.files) {
        written.size += fs::status(file).size;
    }
    return written;
}

} // namespace envpack
