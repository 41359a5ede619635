#include "base/fs.hpp"
#include "base/json.hpp"
#include "bundle/reader.hpp"
#include "bundle/signature.hpp"
#include "cli/command.hpp"

namespace envpack::cli {
namespace {

void refuse_pipe(const Bundle& bundle) {
    if (bundle.on_disk() == nullptr) {
        throw Error(Exit::usage, "cannot sign a pipe", "give the bundle's file");
    }
}

/// Writes the bundle again, in the same form and place, and returns its files.
Strings replace_seal(const Bundle& bundle, const Seal& seal) {
    return write_bundle_files(fs::real_path(bundle.name()), bundle.on_disk()->form(), bundle.source(),
                              bundle.size(), bundle.index_frame().size(), seal);
}

Exit run_sign(Invocation& invocation) {
    const Bundle bundle = Bundle::open(invocation.value("bundle"));
    refuse_pipe(bundle);
    Seal seal = bundle.seal();
    const Signature signature = add_signature(seal, invocation.value("--key"));
    bundle.blaming([&] { bundle.verify_body(invocation.workers); });
    const Strings files = replace_seal(bundle, seal);

    invocation.document = {{"id", bundle.id()}, {"key_id", signature.key_id}, {"files", files}};
    invocation.text =
        fmt::format("{} is signed with the key {}\n", bundle.name(), short_id(signature.key_id));
    return Exit::ok;
}

} // namespace

Command sign_command() {
    const Options options{
        positional("bundle", file_value(), "The bundle, or its first part"),
        required_option("--key", file_value("KEY"),
                        "A private key from `openssl genpkey -algorithm ed25519`"),
    };
    return {
        .name = "sign",
        .summary = "Add an Ed25519 signature to a bundle",
        .example = "env.tar.zst --key key.pem",
        .options = options,
        .run = run_sign,
    };
}

} // namespace envpack::cli
