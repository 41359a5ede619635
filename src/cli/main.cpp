#include "cli/main.hpp"

#include "base/interrupt.hpp"
#include "base/json.hpp"
#include "cli/arguments.hpp"
#include "cli/console.hpp"

#include <cstdio>

namespace envpack::cli {
namespace {

/// False if the text did not arrive, as on a full disk.
bool print(const std::string& text) {
    return std::fwrite(text.data(), 1, text.size(), stdout) == text.size() && std::fflush(stdout) == 0;
}

} // namespace

int main(const std::string& program, const std::vector<Command>& commands, const Strings& words) {
    catch_interrupts();
    bool as_json = asks_for_json(words);
    Console console;
    Json document = Json::object();
    std::string text;
    Exit code = Exit::ok;
    const auto fail = [&](const Error& error) {
        console.fail(error);
        document = {
            {"error",
             {{"message", without_credentials(error.what())}, {"hint", without_credentials(error.hint())}}}};
        code = error.code();
    };
    try {
        const Arguments parsed = parse_arguments(program, commands, words);
        if (parsed.command == nullptr) {
            return print(parsed.help) ? 0 : 1;
        }
        console.set_verbosity(parsed.verbosity);
        as_json = as_json || parsed.command->output == Output::json;
        Workers workers(parsed.jobs);
        Invocation invocation{parsed.given, workers, document};
        code = parsed.command->run(invocation);
        if (parsed.verbosity != Verbosity::quiet || code != Exit::ok ||
            parsed.command->output == Output::data) {
            text = std::move(invocation.text);
        }
    } catch (const Error& error) {
        fail(error);
    } catch (const Interrupted&) {
        fail(Error(Exit::failure, "interrupted", "run the same command again to go on"));
    } catch (const std::bad_alloc&) {
        fail(Error(Exit::failure, "cannot go on: out of memory", "try fewer --jobs"));
    } catch (const std::exception& problem) {
        fail(Error(Exit::failure, fmt::format("cannot go on: {}", problem.what()),
                   "this is a bug in envpack; please report it"));
    }
    document["schema"] = 1;
    document["warnings"] = Json::array();
    for (const auto& [message, hint] : console.warnings()) {
        document["warnings"].push_back({{"message", message}, {"hint", hint}});
    }
    if (!print(as_json ? dump_json(document, 2) + "\n" : text) && code == Exit::ok && errno != EPIPE) {
        fail(system_error("write", "standard output"));
    }
    if (interrupted() && code != Exit::ok) {
        die_of_interrupt();
    }
    return static_cast<int>(code);
}

} // namespace envpack::cli
