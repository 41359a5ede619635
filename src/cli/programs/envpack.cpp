#include "cli/builder/commands.hpp"
#include "cli/main.hpp"

#include <clocale>

int main(int count, char** arguments) {
    using namespace envpack::cli;
    // libarchive drops a name that the locale cannot spell, and the user's locale must not change a bundle.
    if (std::setlocale(LC_CTYPE, "C.UTF-8") == nullptr) {
        std::setlocale(LC_CTYPE, "en_US.UTF-8");
    }
    return envpack::cli::main("envpack", all_commands(), {arguments + 1, arguments + count});
}
