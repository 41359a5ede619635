#include "base/fs.hpp"
#include "base/json.hpp"
#include "cli/builder/building.hpp"
#include "export/originals.hpp"

namespace envpack::cli {
namespace {

Exit run_fetch(Invocation& invocation) {
    const std::string folder = fs::absolute(invocation.value("--to"));
    with_lock(invocation, {}, [&](BuildContext& context, const LockResult& locked) {
        const SavedOriginals saved = save_originals(context, locked.lock, folder);
        invocation.document.update({{"folder", folder}, {"files", saved.files}, {"size", saved.size}});
        invocation.text =
            fmt::format("{0} holds {1}, {2}\n", folder, counted(saved.files, "file"), human_size(saved.size));
    });
    return Exit::ok;
}

} // namespace

Command fetch_command() {
    return {"fetch", "Save every original download as a conda channel, a wheel folder and archives",
            "manifest.yaml --to downloads",
            manifest_options(
                {{"--to", Takes::required, "DIR", "Gets conda/, wheels/ and archives/"}, locked_option()}),
            run_fetch};
}

} // namespace envpack::cli
