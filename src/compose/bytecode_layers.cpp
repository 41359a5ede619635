#include "compose/bytecode_layers.hpp"

#include "base/report.hpp"
#include "install/bytecode.hpp"

#include <algorithm>
#include <utility>

namespace envpack {
namespace {

struct Module {
    const FileEntry* source;
    std::string path;         ///< in the prefix
    const FileEntry* shipped; ///< bytecode that may be stale
};

struct Job {
    Package* package;
    size_t use;
    std::string recipe;
    std::vector<Module> modules = {};
    uint64_t size = 0;
    LayerPtr result = {};
};

void find_modules(Job& job, const Layer& layer, const Python& python) {
    const Placement& placement = job.package->layers[job.use].placement;
    const Strings& doubtful = layer.facts.doubtful_bytecode;
    for (const FileEntry& entry : layer.table) {
        if (entry.type != FileType::file || !entry.path.ends_with(".py") || !entry.patches.empty() ||
            placement.omit.contains(entry.path)) {
            continue;
        }
        const FileEntry* shipped = find_entry(layer.table, python.bytecode_path(entry.path));
        if (std::string path = placement.place(entry.path);
            python.is_source(path) &&
            (shipped == nullptr || std::binary_search(doubtful.begin(), doubtful.end(), shipped->path))) {
            job.recipe += fmt::format("\n{} {}", entry.path, path);
            job.size += entry.size;
            job.modules.push_back({&entry, std::move(path), shipped});
        }
    }
}

void compile(const Job& job, const Layer& layer, const Python& python, const std::string& interpreter,
             Workers& workers, LayerWriter& writer) {
    std::vector<const FileEntry*> entries;
    for (const Module& module : job.modules) {
        entries.push_back(module.source);
        if (module.shipped != nullptr) {
            entries.push_back(module.shipped);
        }
    }
    std::map<uint64_t, std::string> texts; // by offset, which hard links share
    layer.read(entries, [&](const FileEntry& entry, const Chunks& content) {
        const std::string bytes = read_all(content, entry.size, entry.path);
        texts[entry.offset] += entry.path.ends_with(".py") ? bytes : bytes.substr(0, bytecode_header_size);
    });
    const auto text_of = [&](const FileEntry* entry) {
        return entry == nullptr || entry->size == 0 ? "" : texts[entry->offset];
    };
    std::vector<PythonSource> sources;
    for (const Module& module : job.modules) {
        sources.push_back(
            {module.path, module.source->mtime, text_of(module.source), text_of(module.shipped)});
    }
    texts.clear();
    std::vector<std::string> compiled = compile_bytecode(interpreter, sources, workers);
    for (size_t i = 0; i < sources.size(); ++i) {
        if (!compiled[i].empty()) {
            writer.add_bytes(python.bytecode_path(sources[i].path), std::exchange(compiled[i], {}));
        }
    }
}

} // namespace

void add_bytecode(Draft& draft, const LayerStore& store, const std::string& identity,
                  const std::function<std::string()>& python, Workers& workers) {
    std::vector<Job> jobs;
    for (Package& package : draft.index.packages) {
        for (size_t use = 0; use < package.layers.size(); ++use) {
            const Layer& layer = draft.layer(package.layers[use]);
            jobs.push_back({&package, use, fmt::format("bytecode {} {}", identity, layer.key)});
            find_modules(jobs.back(), layer, *draft.index.python);
        }
    }
    std::erase_if(jobs, [](const Job& job) { return job.modules.empty(); });
    std::stable_sort(jobs.begin(), jobs.end(), [](const Job& a, const Job& b) { return a.size > b.size; });
    workers.for_each(jobs.size(), [&](size_t i) { jobs[i].result = store.find(jobs[i].recipe); });
    uint64_t total = 0;
    size_t count = 0;
    for (const Job& job : jobs) {
        total += job.result ? 0 : job.size;
        count += job.result ? 0 : job.modules.size();
    }
    if (count > 0) {
        const std::string interpreter = python();
        if (interpreter.empty()) {
            draft.index.python->has_bytecode = false;
            return;
        }
        report::Progress progress("Compiling " + counted(count, "Python file"), total);
        workers.for_each(jobs.size(), [&](size_t i) {
            if (Job& job = jobs[i]; !job.result) {
                job.result = store.get(job.recipe, [&](LayerWriter& writer) {
                    compile(job, draft.layer(job.package->layers[job.use]), *draft.index.python, interpreter,
                            workers, writer);
                });
                progress.add(static_cast<int64_t>(job.size));
            }
        });
    }
    for (const Job& job : jobs) { // coming later, it beats the stale bytecode when clobbers are settled
        draft.add_layer(*job.package, job.result);
    }
}

} // namespace envpack
