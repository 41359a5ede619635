#include "base/fs.hpp"
#include "base/inputs.hpp"
#include "base/json.hpp"
#include "base/output_stage.hpp"
#include "base/path.hpp"
#include "cli/offline/shared_options.hpp"
#include "export/oci.hpp"
#include "export/portable_tar.hpp"
#include "export/sbom.hpp"
#include "export/squashfs.hpp"
#include "fetch/cache.hpp"
#include "fetch/cache_leftovers.hpp"
#include "patchers/quote.hpp"
#include "platform/platform.hpp"

#include <algorithm>

namespace envpack::cli {
namespace {

enum class ExportFormat { oci, squashfs, tar, sbom };

/// In the order of `ExportFormat`.
Strings format_names() {
    return {"oci", "squashfs", "tar", "sbom"};
}

std::string format_name(ExportFormat format) {
    return format_names().at(static_cast<size_t>(format));
}

ExportFormat export_format(const Invocation& invocation) {
    const std::string name = lower(invocation.value("--format"));
    const Strings names = format_names();
    const auto found = std::ranges::find(names, name);
    if (found == names.end()) {
        throw Error(Exit::usage, fmt::format("--format takes oci, squashfs, tar or sbom, not '{}'", name));
    }
    return static_cast<ExportFormat>(found - names.begin());
}

void check_format_options(const Invocation& invocation, ExportFormat format) {
    if (format != ExportFormat::oci && invocation.has("--base-image")) {
        throw Error(Exit::usage, "--base-image goes with --format oci", "leave it out");
    }
    if (format == ExportFormat::sbom && invocation.has("--prefix")) {
        throw Error(Exit::usage, "--prefix does not go with --format sbom", "leave it out");
    }
    const bool needs_prefix = format == ExportFormat::oci || format == ExportFormat::squashfs;
    if (!needs_prefix && !invocation.has("--prefix")) {
        return;
    }
    if (!invocation.value("--prefix").starts_with('/') || prefix_of(invocation) == "/") {
        throw Error(Exit::usage,
                    fmt::format("--format {} needs the environment's own folder, as an absolute path",
                                format_name(format)),
                    "give --prefix /opt/env");
    }
}

void refuse_delta(const Bundle& bundle) {
    if (bundle.index().delta) {
        throw Error(Exit::usage, fmt::format("cannot export {}: it is a delta", bundle.name()),
                    "give the full bundle");
    }
}

void note_export_inputs(const Invocation& invocation, const Bundle& bundle) {
    Strings files = bundle.files();
    if (files.size() > 1) { // a whole file of that name would hide the parts
        files.push_back(without_part_number(files.front()).value_or(files.front()));
    }
    if (invocation.value("bundle") == "-") {
        files.emplace_back("/dev/stdin"); // which may be a file
    }
    append(files, invocation.values("--base-image"));
    append(files, invocation.values("--trust"));
    for (const auto& file : files) {
        inputs::note(fs::absolute(file));
    }
}

/// The real path of --output. It must be a regular file or a new one, and none of the inputs.
std::string export_file(const Invocation& invocation) {
    const std::string hint = "give -o a new file's name";
    const std::string given = invocation.value("--output");
    const std::string file = fs::absolute(given);
    const fs::Kind kind = fs::status(file, fs::Follow::yes).kind;
    if (given == "-" || (kind != fs::Kind::absent && kind != fs::Kind::file)) {
        throw Error(Exit::usage, fmt::format("cannot write {}: that is not a regular file", given), hint);
    }
    inputs::protect(file, "write", hint);
    return fs::real_path(file);
}

ExportOptions export_options(const Invocation& invocation, const Cache& cache) {
    return {.prefix = invocation.has("--prefix") ? prefix_of(invocation) : default_placeholder(),
            .scratch = cache.folder("tmp"),
            .allowed = allowed_refusals(invocation)};
}

void export_squashfs(Invocation& invocation, const Bundle& bundle, const ExportOptions& options,
                     const File& output, const std::string& file) {
    write_squashfs(bundle, options, output.path(), invocation.workers);
    invocation.document["prefix"] = options.prefix;
    invocation.text =
        fmt::format("Mount it with: squashfuse {0} {1}\nOr, as root: mount -o loop,ro {0} {1}\n",
                    quote_sh_if_needed(file), quote_sh_if_needed(options.prefix));
}

/// Spark, too, goes by the name.
TarCompression compression_for(const std::string& name) {
    const std::string lower_name = lower(name);
    if (lower_name.ends_with(".tar.gz") || lower_name.ends_with(".tgz")) {
        return TarCompression::gzip;
    }
    report::warn(fmt::format("{} will be a plain tar, which Spark cannot unpack with its links", name),
                 "for Spark, give -o a name that ends in .tar.gz");
    return TarCompression::none;
}

void export_tar(Invocation& invocation, const Bundle& bundle, const ExportOptions& options,
                const File& output) {
    const TarCompression compression = compression_for(invocation.value("--output"));
    const Strings unportable = write_portable_tar(bundle, options, compression, output, invocation.workers);
    invocation.document["prefix"] = options.prefix;
    invocation.document["naming_prefix"] = unportable;
    if (!unportable.empty()) {
        invocation.text = fmt::format(
            "{} will name {}. If one matters, run this in the unpacked folder: {} relocate --prefix .\n",
            counted(unportable.size(), "file"), options.prefix, installer_file());
    }
}

void export_image(Invocation& invocation, const Bundle& bundle, const ExportOptions& options,
                  const File& output) {
    const Image image =
        write_image(bundle, options, invocation.value("--base-image"), output, invocation.workers);
    invocation.document.update(
        {{"tag", image.tag}, {"digest", "sha256:" + image.digest.hex()}, {"layers", image.layers}});
    invocation.text =
        fmt::format("It holds the image {}; load it with `docker load` or `podman load`\n", image.tag);
}

void export_sbom(Invocation& invocation, const Bundle& bundle, const File& output) {
    bundle.blaming([&] { bundle.verify_body(invocation.workers); });
    output.write_at(0, cyclonedx_sbom(bundle.index(), bundle.id()));
}

/// Returns the file's size.
uint64_t write_export(Invocation& invocation, const Bundle& bundle, ExportFormat format,
                      const std::string& file) {
    const OutputStage stage{std::string(path::parent(file))};
    File output = File::create(stage.path_of(path::name(file)));
    if (format == ExportFormat::sbom) {
        export_sbom(invocation, bundle, output);
    } else {
        remove_cache_leftovers();
        const Cache cache;
        const ExportOptions options = export_options(invocation, cache);
        if (format == ExportFormat::oci) {
            export_image(invocation, bundle, options, output);
        } else if (format == ExportFormat::squashfs) {
            export_squashfs(invocation, bundle, options, output, file);
        } else {
            export_tar(invocation, bundle, options, output);
        }
    }
    const uint64_t size = output.size();
    output.sync();
    output.close();
    stage.publish(path::name(file));
    return size;
}

Exit run_export(Invocation& invocation) {
    const ExportFormat format = export_format(invocation);
    check_format_options(invocation, format);
    const Bundle bundle = Bundle::open(invocation.value("bundle"), trusted_keys(invocation));
    refuse_delta(bundle);
    const Target& target = bundle.index().target;
    const bool is_for_linux = find_platform(target.subdir) != nullptr && !target.platform().is_windows();
    if (format != ExportFormat::sbom && !is_for_linux) {
        throw Error(Exit::usage,
                    fmt::format("cannot export {} as {}: it is for {}", bundle.name(), format_name(format),
                                target.subdir),
                    "only --format sbom is ported to that platform");
    }
    note_export_inputs(invocation, bundle);
    const std::string file = export_file(invocation);
    const uint64_t size = write_export(invocation, bundle, format, file);

    invocation.document.update(
        {{"file", file}, {"format", format_name(format)}, {"id", bundle.id()}, {"size", size}});
    invocation.text.insert(0, fmt::format("{} is ready: {}\n", file, human_size(size)));
    return Exit::ok;
}

} // namespace

Command export_command() {
    const Options options{
        positional("bundle", file_value(), "The bundle, or its first part"),
        required_option("--format", choice_value(format_names()), "What to write"),
        required_option("-o,--output", file_value(), "Where to write it"),
        value_option("-p,--prefix", folder_value(),
                     "The environment's folder in the image, or its mount point"),
        value_option("--base-image", file_value(),
                     "The image to put it on, from `docker save` or as an OCI archive"),
        trust_option(),
        allow_option(),
    };
    return {
        .name = "export",
        .summary = "Write a bundle as a container or squashfs image, a tar for Spark, or a bill of materials",
        .example = "env.tar.zst --format oci --prefix /opt/env --base-image debian.tar -o image.tar",
        .options = options,
        .run = run_export,
    };
}

} // namespace envpack::cli
