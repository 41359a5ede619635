#include "cli/main.hpp"

#include "base/bytes.hpp"
#include "base/interrupt.hpp"
#include "base/json.hpp"
#include "base/memory.hpp"
#include "base/process.hpp"
#include "base/system.hpp"
#include "cli/command_line.hpp"
#include "cli/console.hpp"

#include <cstdio>
#include <cstdlib>

namespace envpack::cli {
namespace {

/// What the program prints on standard output, and exits with.
struct CommandResult {
    bool as_json = false;
    Json document = Json::object();
    std::string text;
    Exit code = Exit::ok;
};

unsigned jobs_within_limits(unsigned wanted) {
    const unsigned jobs = affordable_jobs(wanted);
    if (jobs < wanted) {
        report::detail(
            fmt::format("Using {} instead of {}, to stay within ulimit", counted(jobs, "job"), wanted));
    }
    if (system_info::memory_limit()) {
        reserve_few_addresses(jobs);
    }
    return jobs;
}

void run_chosen_command(const Arguments& arguments, Console& console, CommandResult& result) {
    const Command& command = *arguments.command;
    const unsigned jobs = jobs_of(arguments);
    const Verbosity verbosity = verbosity_of(arguments);
    console.set_verbosity(verbosity);
    if (command.output == Output::json) {
        result.as_json = true;
    }

    Workers workers(jobs_within_limits(jobs));
    Invocation invocation{.given = arguments.given, .workers = workers, .document = result.document};
    result.code = command.run(invocation);
    if (verbosity != Verbosity::quiet || result.code != Exit::ok || command.output == Output::data) {
        result.text = std::move(invocation.text);
    }
}

Error out_of_memory() {
    if (const auto limit = system_info::memory_limit()) {
        return {
            Exit::failure,
            fmt::format("cannot go on: out of memory, of which this process may use {}", human_size(*limit)),
            "raise `ulimit -v` and `ulimit -d`, or try fewer --jobs"};
    }
    return {Exit::failure, "cannot go on: out of memory", "try fewer --jobs"};
}

/// Memory can also run out where nothing may be thrown, as in a destructor. That ends the command as a kill
/// would, which every command recovers from, but with the usual message and exit code.
void exit_if_memory_runs_out() {
    static const std::terminate_handler usual = std::set_terminate([] {
        try {
            if (std::current_exception()) {
                throw;
            }
        } catch (const std::bad_alloc&) {
            std::fputs("error: cannot go on: out of memory\n  hint: raise `ulimit -v`, or try fewer --jobs\n",
                       stderr);
            std::_Exit(static_cast<int>(Exit::failure));
        } catch (...) {
            usual();
        }
        usual();
    });
}

/// The solvers and Python inherit the limit, and each fails in its own words when it cannot start a thread.
Error with_tight_memory_named(const Error& error) {
    constexpr uint64_t ample = 1024 * mib;
    const uint64_t limit = system_info::memory_limit().value_or(ample);
    if (error.code() != Exit::failure || limit >= ample) {
        return error;
    }
    const std::string note =
        fmt::format("`ulimit` allows only {} of memory, which may be the cause", human_size(limit));
    return {error.code(), error.what(), error.hint().empty() ? note : error.hint() + "\n" + note};
}

/// The exception that is being handled, as the user is told of it.
Error current_error() {
    try {
        throw;
    } catch (const Error& error) {
        return with_tight_memory_named(error);
    } catch (const Interrupted&) {
        return {Exit::failure, "interrupted", "run the same command again to go on"};
    } catch (const std::bad_alloc&) {
        return out_of_memory();
    } catch (const std::exception& problem) {
        return {Exit::failure, fmt::format("cannot go on: {}", problem.what()),
                "this is a bug in envpack; please report it"};
    }
}

void report_failure(const Error& error, Console& console, CommandResult& result) {
    console.fail(error);
    const Json rehearsal = member_of(result.document, rehearsal_key);
    result.document = Json::object();
    if (!rehearsal.is_null()) {
        result.document[rehearsal_key] = rehearsal;
    }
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
    const bool printed = write_to(Stream::out, output);
    // A reader that has seen enough, such as `head`, is no failure.
    if (!printed && result.code == Exit::ok && errno != EPIPE) {
        report_failure(system_error("write", "standard output"), console, result);
    }
}

} // namespace

int main(const std::string& program, const std::vector<Command>& commands, const Strings& words) {
    catch_interrupts();
    exit_if_memory_runs_out();
    Console console;
    CommandResult result{.as_json = asks_for_json(words)};
    try {
        const Arguments arguments = read_command_line(program, commands, words);
        if (arguments.command == nullptr) {
            const bool printed = write_to(Stream::out, arguments.help);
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
