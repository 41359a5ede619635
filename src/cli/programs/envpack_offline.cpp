#include "base/fs.hpp"
#include "base/process.hpp"
#include "bundle/bundle_files.hpp"
#include "cli/main.hpp"
#include "cli/offline/commands.hpp"

#include <algorithm>

namespace {

using namespace envpack;

/// The program's own file, if a bundle follows it there.
std::optional<std::string> own_bundle() {
    try {
        const File self = File::open(fs::own_program());
        if (self.size() > launcher_size(self)) {
            return self.path();
        }
    } catch (const std::exception&) {
        // With no /proc, `envpack-offline install x.run` still works.
    }
    return std::nullopt;
}

/// Whether the command that `words` start with needs a bundle.
bool needs_bundle(const Strings& words) {
    const std::string& command = words[0];
    if (has(words, "--rollback")) {
        return false;
    }
    if (command == "verify") {
        return !has(words, "--prefix") && !has(words, "-p");
    }
    return has({"install", "update", "inspect"}, command);
}

/// A self-extracting bundle installs itself by default, and is the bundle of any command that needs one.
void apply_own_bundle(Strings& words, const std::string& bundle) {
    if (words.empty() || words[0].starts_with('-')) {
        words.insert(words.begin(), "install");
    }
    // A hint that names a bundle may name this one.
    const bool names_itself = std::ranges::any_of(
        words, [&](const auto& word) { return fs::exists(word) && fs::real_path(word) == bundle; });
    if (needs_bundle(words) && !names_itself) {
        words.insert(words.begin() + 1, bundle);
    }
}

} // namespace

int main(int count, char** arguments) {
    Strings words = own_arguments(count, arguments);
    const std::optional<std::string> bundle = own_bundle();
    if (bundle && !has(words, "--version")) {
        apply_own_bundle(words, *bundle);
    }
    return cli::main("envpack-offline", cli::offline_commands(), words);
}
