#include "compose/output.hpp"

#include "base/fs.hpp"
#include "base/path.hpp"
#include "base/report.hpp"
#include "compose/long_frames.hpp"

namespace envpack {
namespace {

std::string offline_program() {
    std::string file = path::join(path::parent(fs::own_program()), offline_member);
    if (!fs::exists(file)) {
        throw Error(Exit::failure,
                    fmt::format("cannot read {}, which every bundle carries: there is no such file", file),
                    "keep envpack and envpack-offline in one folder");
    }
    return file;
}

} // namespace

void check_output(const OutputOptions& options) {
    offline_program();
    const fs::Status status = fs::status(options.file, fs::Follow::yes);
    const std::string start = status.kind == fs::Kind::file ? File::open(options.file).slice(0, 64) : "";
    const bool is_text = !start.empty() && is_ascii(start) && start.find('\0') == std::string::npos;
    if ((status.kind != fs::Kind::absent && status.kind != fs::Kind::file) ||
        (is_text && !contains(path::name(options.file), ".zst"))) {
        throw Error(Exit::usage,
                    fmt::format("cannot write the bundle {}: that is {}", options.file,
                                is_text ? "a text file, which would be lost" : "not a regular file"),
                    "give -o a file's name, such as env.tar.zst");
    }
    const Strings made = fs::make_folders(std::string(path::parent(options.file)));
    { const AtomicFile trial(options.file); }
    std::for_each(made.rbegin(), made.rend(), fs::remove_if_empty);
}

WrittenOutput write_output(Draft draft, const OutputOptions& options, const LayerStore& store,
                           Workers& workers) {
    if (options.max_frame != 0) {
        split_long_frames(draft, options.max_frame, store, workers);
    }
    const std::string program = read_file(offline_program());
    draft.index.installer = sha256(program).hex();
    const LayerPtr offline =
        store.get("bare " + draft.index.installer, [&](LayerWriter& writer) { writer.write_bare(program); });
    const auto write = [&](const File& file) {
        return options.base ? write_delta(draft, offline, *options.base, store, file, workers)
                            : write_bundle(file, draft.index, draft.contents(offline), workers);
    };

    WrittenOutput written{.changes =
                              options.base ? package_changes(options.base->index, draft.index) : Strings()};
    if (options.self_extracting || options.part_size != 0) {
        const File plain = File::scratch(store.scratch_folder());
        const WrittenBundle bundle = write(plain);
        const BundleForm form{options.self_extracting ? program : "", options.part_size};
        written.id = bundle.id;
        written.files =
            write_bundle_files(options.file, form, plain, bundle.size, bundle.seal_offset, {bundle.id});
    } else {
        AtomicFile output(options.file);
        written.id = write(output.file()).id;
        output.commit(Sync::yes);
        written.files = {options.file};
    }
    for (const auto& file : written.files) {
        written.size += fs::status(file).size;
    }
    return written;
}

} // namespace envpack
