#include "install/bytecode.hpp"

#include "base/bytes.hpp"
#include "base/embedded.hpp"
#include "base/error.hpp"
#include "base/process.hpp"
#include "base/report.hpp"

namespace envpack {
namespace {

/// The bytes of source that one Python process compiles.
constexpr uint64_t batch_size = 2 * mib;
constexpr size_t error_lines_shown = 5;

/// A run of sources.
struct SourceBatch {
    size_t first = 0;
    size_t count = 0;
    uint64_t bytes = 0;
};

std::vector<SourceBatch> make_batches(const std::vector<PythonSource>& sources) {
    std::vector<SourceBatch> batches;
    for (size_t i = 0; i < sources.size(); ++i) {
        if (batches.empty() || batches.back().bytes >= batch_size) {
            batches.push_back({.first = i});
        }
        ++batches.back().count;
        batches.back().bytes += sources[i].text.size();
    }
    return batches;
}

/// compile_bytecode.py describes its input and output.
Command compiler_command(const std::string& python, std::span<const PythonSource> sources) {
    const std::string script(embedded_file("compile_bytecode.py"));
    // Bytecode stores sets in hash order, which follows the hash seed and, for None, its address.
    Command command{
        .arguments = {python, "-S", "-s", "-B", "-W", "ignore", "-c", script},
        .environment = {{"PYTHONHASHSEED", "0"}, {"LC_ALL", "C"}},
        .folder = "/",
        .fixed_addresses = true,
    };
    for (const PythonSource& source : sources) {
        command.input +=
            fmt::format("{} {} {} {}\n{}{}{}", source.mtime, source.path.size(), source.old_header.size(),
                        source.text.size(), source.path, source.old_header, source.text);
    }
    return command;
}

void compile_batch(const std::string& python, std::span<const PythonSource> sources,
                   std::span<std::string> results) {
    const ProcessResult outcome = run_process(compiler_command(python, sources));
    std::string_view rest = outcome.out;
    for (std::string& result : results) {
        const auto length = parse_number(before(rest, "\n"));
        rest = after(rest, "\n");
        if (!outcome.ok() || !length || *length > rest.size()) {
            const std::string errors = indented(last_lines(outcome.err, error_lines_shown));
            throw Error(Exit::failure, fmt::format("cannot compile bytecode with {}: it {}{}", python,
                                                   outcome.ending(), errors));
        }
        result = rest.substr(0, *length);
        rest.remove_prefix(*length);
    }
}

} // namespace

std::vector<std::string> compile_bytecode(const std::string& python, const std::vector<PythonSource>& sources,
                                          Workers& workers) {
    const std::vector<SourceBatch> batches = make_batches(sources);
    std::vector<std::string> results(sources.size());
    workers.for_each(batches.size(), [&](size_t i) {
        const SourceBatch& batch = batches[i];
        compile_batch(python, std::span(sources).subspan(batch.first, batch.count),
                      std::span(results).subspan(batch.first, batch.count));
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
    const Command command{
        .arguments = {python, "-I", "-S", "-B", "-c", "import sys; print('%d.%d.%d' % sys.version_info[:3])"},
        .environment = {},
    };
    try {
        const ProcessResult outcome = run_process(command);
        if (!outcome.ok() || !outcome.out.starts_with("3.")) {
            return {};
        }
        return std::string(trim(outcome.out));
    } catch (const Error&) {
        return {};
    }
}

} // namespace envpack
