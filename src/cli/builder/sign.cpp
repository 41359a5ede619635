#include "base/fs.hpp"
#include "base/json.hpp"
#include "bundle/reader.hpp"
#include "bundle/signature.hpp"
#include "cli/command.hpp"

namespace envpack::cli {
namespace {

Exit run_sign(Invocation& invocation) {
    const Bundle bundle = Bundle::open(invocation.value("bundle"));
    if (bundle.on_disk() == nullptr) {
        throw Error(Exit::usage, "cannot sign a pipe", "give the bundle's file");
    }
    Seal seal = bundle.seal();
    const Signature signature = add_signature(seal, invocation.value("--key"));
    bundle.blaming([&] { bundle.verify_body(invocation.workers); });
    const Strings files =
        write_bundle_files(fs::real_path(bundle.name()), bundle.on_disk()->form(), bundle.source(),
                           bundle.size(), bundle.index_frame().size(), seal);
    invocation.document = {{"id", bundle.id()}, {"key_id", signature.key_id}, {"files", files}};
    invocation.text =
        fmt::format("{} is signed with the key {}\n", bundle.name(), short_id(signature.key_id));
    return Exit::ok;
}

} // namespace

Command sign_command() {
    return {"sign",
            "Add an Ed25519 signature to a bundle",
            "env.tar.zst --key key.pem",
            {{"bundle", Takes::required, "FILE", "The bundle, or its first part"},
             {"--key", Takes::required, "KEY", "A private key from `openssl genpkey -algorithm ed25519`"}},
            run_sign};
}

} // namespace envpack::cli
