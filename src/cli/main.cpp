#include "cli/main.hpp"

#include "base/interrupt.hpp"
#include "base/json.hpp"
#include "cli/command_line.hpp"
#include "cli/console.hpp"

#include <cstdio>

namespace envpack::cli {
namespace {

/// What the program prints on standard output, and exits with.
struct CommandResult {
    bool as_json = false;
    Json document = Json::object();
    std::string text;
    Exit code = Exit::ok;
};

/// False if the text did not arrive, as on a full disk.
bool print(const std::string& text) {
    return std::fwrite(text.data(), 1, text.size(), stdout) == text.size() && std::fflush(stdout) == 0;
}

void run_chosen_command(const Arguments& arguments, Console& console, CommandResult& result) {
    const Command& command = *arguments.command;
    const unsigned jobs = jobs_of(arguments);
    const Verbosity verbosity = verbosity_of(arguments);
    console.set_verbosity(verbosity);
    if (command.output == Output::json) {
        result.as_json = true;
    }

    Workers workers(jobs);
    Invocation invocation{.given = arguments.given, .workers = workers, .document = result.document};
    result.code = command.run(invocation);
    if (verbosity != Verbosity::quiet || result.code != Exit::ok || command.output == Output::data) {
        result.text = std::move(invocation.text);
    }
}

/// The exception that is being handled, as the user is told of it.
Error current_error() {
    try {
        throw;
    } catch (const Error& error) {
        return error;
    } catch (const Interrupted&) {
        return {Exit::failure, "interrupted", "run the same command again to go on"};
    } catch (const std::bad_alloc&) {
        return {Exit::failure, "cannot go on: out of memory", "try fewer --jobs"};
    } catch (const std::exception& problem) {
        return {Exit::failure, fmt::format("cannot go on: {}", problem.what()),
                "this is a bug in envpack; please report it"};
    }
}

void report_failure(const Error& error, Console& console, CommandResult& result) {
    console.fail(error);
    result.document = Json::object();
    result.document["error"] = {{"message", without_credentials(error.what())},
                                {"hint", without_credentials(error.hint())}};
    result.code = error.code();
}

void print_result(Console& console, CommandResult& result) {
    result.document["schema"] = document_schema;
    result.document["warnings"] = Json::array();
    for (const Console::Warning& warning : console.warnings()) {
        result.document["warnings"].push_back({{"message", warning.message}, {"hint", warning.hint}});
    }
    const std::string output = result.as_json ? dump_json(result.document, 2) + "\n" : result.text;
    const bool printed = print(output);
    // A reader that has seen enough, such as `head`, is no failure.
    if (!printed && result.code == Exit::ok && errno != EPIPE) {
        report_failure(system_error("write", "standard output"), console, result);
    }
}

} // namespace

int main(const std::string& program, const std::vector<Command>& commands, const Strings& words) {
    catch_interrupts();
    Console console;
    CommandResult result{.as_json = asks_for_json(words)};
    try {
        const Arguments arguments = read_command_line(program, commands, words);
        if (arguments.command == nullptr) {
            const bool printed = print(arguments.help);
            return static_cast<int>(printed ? Exit::ok : Exit::failure);
        }
        run_chosen_command(arguments, console, result);
    } catch (...) {
        report_failure(current_error(), console, result);
    }
    print_result(console, result);
    if (interrupted() && result.code != Exit::ok) {
        die_of_interrupt();
    }
    return static_cast<int>(result.code);
}

} // namespace envpack::cli
