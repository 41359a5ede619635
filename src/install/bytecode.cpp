#include "install/bytecode.hpp"

#include "base/bytes.hpp"
#include "base/embedded.hpp"
#include "base/error.hpp"
#include "base/process.hpp"
#include "base/report.hpp"

namespace envpack {
namespace {

constexpr uint64_t batch_size = 2 * mib;

void compile_batch(const std::string& python, std::span<const PythonSource> sources,
                   std::span<std::string> results) {
    // Sets are stored in hash order, which follows the hash seed and, for None, its address.
    Command command{
        {python, "-S", "-s", "-B", "-W", "ignore", "-c", std::string(embedded_file("compile_bytecode.py"))},
        {{"PYTHONHASHSEED", "0"}, {"LC_ALL", "C"}},
        "/"};
    command.fixed_addresses = true;
    for (const PythonSource& source : sources) {
        command.input +=
            fmt::format("{} {} {} {}\n{}{}{}", source.mtime, source.path.size(), source.old_header.size(),
                        source.text.size(), source.path, source.old_header, source.text);
    }
    const ProcessResult outcome = run_process(command);
    std::string_view rest = outcome.out;
    for (std::string& result : results) {
        const auto length = parse_number(before(rest, "\n"));
        rest = after(rest, "\n");
        if (!outcome.ok() || !length || *length > rest.size()) {
            throw Error(Exit::failure, fmt::format("cannot compile bytecode with {}: it {}{}", python,
                                                   outcome.ending(), indented(last_lines(outcome.err, 5))));
        }
        result = rest.substr(0, *length);
        rest.remove_prefix(*length);
    }
}

} // namespace

std::vector<std::string> compile_bytecode(const std::string& python, const std::vector<PythonSource>& sources,
                                          Workers& workers) {
    std::vector<size_t> starts;
    uint64_t filled = batch_size;
    for (size_t i = 0; i < sources.size(); filled += sources[i++].text.size()) {
        if (filled >= batch_size) {
            starts.push_back(i);
            filled = 0;
        }
    }
    starts.push_back(sources.size());
    std::vector<std::string> results(sources.size());
    workers.for_each(starts.size() - 1, [&](size_t batch) {
        const size_t count = starts[batch + 1] - starts[batch];
        compile_batch(python, std::span(sources).subspan(starts[batch], count),
                      std::span(results).subspan(starts[batch], count));
    });
    return results;
}

std::vector<std::string> try_compile_bytecode(const std::string& python,
                                              const std::vector<PythonSource>& sources, Workers& workers) {
    try {
        return compile_bytecode(python, sources, workers);
    } catch (const Error& error) {
        report::detail(error.what());
        report::warn("the environment's Python does not run here, so some bytecode is not compiled",
                     "Python compiles it on import");
        return {};
    }
}

std::string python_version(const std::string& python) {
    try {
        const ProcessResult outcome = run_process(
            {{python, "-I", "-S", "-B", "-c", "import sys; print('%d.%d.%d' % sys.version_info[:3])"}, {}});
        return outcome.ok() && outcome.out.starts_with("3.") ? std::string(trim(outcome.out)) : "";
    } catch (const Error&) {
        return {};
    }
}

} // namespace envpack
