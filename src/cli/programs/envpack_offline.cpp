#include "base/fs.hpp"
#include "bundle/bundle_files.hpp"
#include "cli/main.hpp"
#include "cli/offline/commands.hpp"

namespace {

using namespace envpack;

/// The program's own file, if a bundle follows it there.
std::string own_bundle() {
    try {
        const File self = File::open(fs::own_program());
        return self.size() > launcher_size(self) ? self.path() : "";
    } catch (const std::exception&) {
        return {}; // with no /proc, `envpack-offline install x.run` still works
    }
}

} // namespace

int main(int count, char** arguments) {
    Strings words(arguments + 1, arguments + count);
    if (const std::string bundle = own_bundle(); !bundle.empty() && !has(words, "--version")) {
        if (words.empty() || words[0].starts_with('-')) {
            words.insert(words.begin(), "install");
        }
        if (has({"install", "update", "verify", "inspect"}, words[0]) && !has(words, "--rollback") &&
            (words[0] != "verify" || (!has(words, "--prefix") && !has(words, "-p")))) {
            words.insert(words.begin() + 1, bundle);
        }
    }
    return cli::main("envpack-offline", cli::offline_commands(), words);
}
