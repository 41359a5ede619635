#include "base/fs.hpp"
#include "base/inputs.hpp"
#include "base/json.hpp"
#include "base/path.hpp"
#include "bundle/new_bundle.hpp"
#include "cli/command.hpp"
#include "compose/signing.hpp"

namespace envpack::cli {
namespace {

void refuse_pipe(const Bundle& bundle) {
    if (bundle.on_disk() == nullptr) {
        throw Error(Exit::usage, "cannot sign a pipe", "give the bundle's file");
    }
}

std::string real_folder_of(const std::string& file) {
    const std::string folder(path::parent(file));
    return fs::real_path(folder.empty() ? "." : folder);
}

/// Writes the bundle again, in the same form and place, and returns its files.
Strings replace_seal(const Bundle& bundle, const Seal& seal) {
    const BundleForm& form = bundle.on_disk()->form();
    // With parts, whatever has the name without a number is another file, and may be a link to anywhere.
    const std::string path = form.is_split()
                                 ? path::join(real_folder_of(bundle.name()), path::name(bundle.name()))
                                 : fs::real_path(bundle.name());
    NewBundle output(path);
    output.copy(form, bundle.source(), bundle.size(), bundle.index_frame().size(), seal);
    return output.publish_over(bundle);
}

Exit run_sign(Invocation& invocation) {
    const std::string given = invocation.value("bundle");
    remove_abandoned_outputs(real_folder_of(given));
    inputs::note(fs::absolute(invocation.value("--key")), "the key");
    const Bundle bundle = Bundle::open(given);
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
