#include "cli/command.hpp"

int main(int count, char** arguments) {
    return envpack::cli::main("envpack-offline", envpack::cli::offline_commands(), count, arguments);
}
