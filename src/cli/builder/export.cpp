#include "base/fs.hpp"
#include "base/json.hpp"
#include "base/report.hpp"
#include "cli/offline/checking.hpp"
#include "cli/offline/installing.hpp"
#include "export/oci.hpp"
#include "export/sbom.hpp"
#include "fetch/cache.hpp"

namespace envpack::cli {
namespace {

std::string output_of(const Invocation& invocation, const Bundle& bundle) {
    Strings inputs = bundle.files();
    append(inputs, invocation.values("--base-image"));
    append(inputs, invocation.values("--trust"));
    std::string file = fs::absolute(invocation.value("--output"));
    const fs::Kind kind = fs::status(file, fs::Follow::yes).kind;
    std::string fault =
        invocation.value("--output") == "-" || (kind != fs::Kind::absent && kind != fs::Kind::file)
            ? "that is not a regular file"
            : "";
    for (const auto& input : inputs) {
        if (fs::real_path(fs::absolute(input)) == fs::real_path(file)) {
            fault = "that is one of the inputs, which would be lost";
        }
    }
    if (!fault.empty()) {
        throw Error(Exit::usage, fmt::format("cannot write {}: {}", invocation.value("--output"), fault),
                    "give -o a new file's name");
    }
    return fs::real_path(file);
}

void check_usage(const Invocation& invocation, const std::string& format) {
    if (format != "oci" && format != "sbom") {
        throw Error(Exit::usage, fmt::format("--format takes oci or sbom, not '{}'", format));
    }
    if (format == "sbom" && (invocation.has("--prefix") || invocation.has("--base-image"))) {
        throw Error(Exit::usage, "--prefix and --base-image go with --format oci", "leave them out");
    }
    if (format == "oci" && (!invocation.value("--prefix").starts_with('/') || prefix_of(invocation) == "/")) {
        throw Error(Exit::usage,
                    "--format oci needs the environment's own folder in the image, as an absolute path",
                    "add --prefix /opt/env");
    }
}

void export_image(Invocation& invocation, const Bundle& bundle, const File& output) {
    const Cache cache;
    const Image image = write_image(bundle,
                                    {prefix_of(invocation), invocation.value("--base-image"),
                                     cache.folder("tmp"), allowed_refusals(invocation)},
                                    output, invocation.workers);
    invocation.document.update(
        {{"tag", image.tag}, {"digest", "sha256:" + image.digest.hex()}, {"layers", image.layers}});
    invocation.text =
        fmt::format("It holds the image {}; load it with `docker load` or `podman load`\n", image.tag);
}

Exit run_export(Invocation& invocation) {
    const std::string format = lower(invocation.value("--format"));
    check_usage(invocation, format);

    const Bundle bundle = Bundle::open(invocation.value("bundle"), trusted_keys(invocation));
    if (bundle.index().delta) {
        throw Error(Exit::usage, fmt::format("cannot export {}: it is a delta", bundle.name()),
                    "give the full bundle");
    }
    const std::string file = output_of(invocation, bundle);
    AtomicFile output(file);
    if (format == "oci") {
        export_image(invocation, bundle, output.file());
    } else {
        bundle.blaming([&] { bundle.verify_body(invocation.workers); });
        output.file().write_at(0, cyclonedx_sbom(bundle.index(), bundle.id()));
    }
    const uint64_t size = output.file().size();
    output.commit(Sync::yes);
    invocation.document.update({{"file", file}, {"format", format}, {"id", bundle.id()}, {"size", size}});
    invocation.text.insert(0, fmt::format("{} is ready: {}\n", file, human_size(size)));
    return Exit::ok;
}

} // namespace

Command export_command() {
    return {"export",
            "Write a bundle as a container image, or list it as a CycloneDX bill of materials",
            "env.tar.zst --format oci --prefix /opt/env --base-image debian.tar -o image.tar",
            {{"bundle", Takes::required, "FILE", "The bundle, or its first part"},
             {"--format", Takes::required, "oci|sbom", "What to write"},
             {"-o,--output", Takes::required, "FILE", "Where to write it"},
             {"-p,--prefix", Takes::one, "DIR", "The environment's folder in the image"},
             {"--base-image", Takes::one, "FILE",
              "The image to put it on, from `docker save` or as an OCI archive"},
             trust_option(),
             allow_option()},
            run_export};
}

} // namespace envpack::cli
