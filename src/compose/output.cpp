#include "compose/output.hpp"

#include "base/fs.hpp"
#include "base/inputs.hpp"
#include "base/path.hpp"
#include "bundle/destination.hpp"
#include "bundle/new_bundle.hpp"
#include "compose/long_frames.hpp"
#include "compose/target_files.hpp"

#include <algorithm>

namespace envpack {
namespace {

/// Fails unless the file could be made. On success, it leaves nothing behind.
void try_creating(const std::string& file) {
    const Strings made = fs::make_folders(std::string(path::parent(file)));
    { NewBundle(file).create_plain(); }
    std::for_each(made.rbegin(), made.rend(), fs::remove_if_empty);
}

/// Spares the writing of a bundle whose contents alone need too many parts.
void check_split(const std::vector<MemberContent>& contents, const OutputOptions& options) {
    uint64_t size = 0;
    for (const MemberContent& content : contents) {
        size += packed_size(content.frames);
    }
    check_part_count(options.file, size, options.part_size);
}

void check_program_size(uint64_t size, const OutputOptions& options) {
    constexpr uint64_t largest_windows_program = 4096 * mib - 1;
    const uint64_t first_file = options.part_size == 0 ? size : std::min(size, options.part_size);
    if (options.self_extracting && options.platform->is_windows() && first_file > largest_windows_program) {
        throw Error(Exit::usage,
                    fmt::format("cannot write {}: it would have {}, and Windows starts no program past 4 GiB",
                                options.file, human_size(first_file)),
                    "leave out --self-extracting, and carry the installer beside the bundle");
    }
}

} // namespace

void check_output(const OutputOptions& options) {
    inputs::note(require_offline_program(*options.platform), "the installer that every bundle carries");
    inputs::note(fs::own_program(), "this program");
    if (options.base && options.base->index.target.subdir != options.platform->subdir) {
        throw Error(Exit::usage,
                    fmt::format("cannot use {} as the base: it is for {}, and this bundle is for {}",
                                options.base->label, options.base->index.target.subdir,
                                options.platform->subdir),
                    "give a bundle of the same platform, or leave --base out");
    }
    remove_abandoned_outputs(std::string(path::parent(options.file)));
    check_destination(options.file, {.size = options.part_size, .count = options.part_size == 0 ? 0U : 1U});
    try_creating(options.part_size == 0 ? options.file : part_name(options.file, 0));
}

WrittenOutput write_output(Draft draft, const OutputOptions& options, const LayerStore& store,
                           Workers& workers, const Approval& approve) {
    if (options.max_frame != 0) {
        split_long_frames(draft, options.max_frame, store, workers);
    }
    const std::string program = read_file(require_offline_program(*options.platform));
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
    if (options.part_size != 0 && !options.base) {
        check_split(draft.contents(offline), options);
    }
    NewBundle output(options.file);
    if (options.self_extracting || options.part_size != 0) {
        // These forms are copied from a plain bundle.
        const File plain = File::scratch(store.scratch_folder());
        const WrittenBundle bundle = write_to(plain);
        check_program_size(program.size() + bundle.size, options);
        const BundleForm form{.launcher = options.self_extracting ? program : "",
                              .part_size = options.part_size};
        output.copy(form, plain, bundle.size, bundle.seal_offset, Seal{.id = bundle.id});
        written.id = bundle.id;
    } else {
        File file = output.create_plain();
        written.id = write_to(file).id;
        file.sync();
        file.close();
    }
    const fs::TempFolder spare(store.scratch_folder());
    approve(draft, [&] {
        if (!options.base) {
            return output.staged_files();
        }
        const std::string whole = spare / "whole.tar.zst";
        write_bundle(File::create(whole), draft.index, draft.contents(offline), workers);
        return Strings{whole};
    });
    written.files = output.publish(written.id);
    for (const auto& file : written.files) {
        written.size += fs::status(file).size;
    }
    return written;
}

} // namespace envpack
