#include "install/derive.hpp"

#include "base/file.hpp"
#include "base/fs.hpp"
#include "base/json.hpp"
#include "base/path.hpp"
#include "base/report.hpp"
#include "install/bytecode.hpp"
#include "install/records.hpp"

#include <mutex>

namespace envpack {
namespace {

class Deriver {
public:
    Deriver(const Index& index, const Plan& plan, const std::string& root, State& state)
        : m_index(index), m_plan(plan), m_root(root), m_state(state), m_files(index.packages.size()) {
        for (const PlannedFile& file : plan.files) {
            files_of(*file.package).push_back({file.path, file.entry, file.entry->sha256, file.entry->size});
        }
    }

    void compile_sources(const Python& python, Workers& workers) {
        std::vector<PythonSource> sources;
        for (const PlannedFile& file : m_plan.files) {
            if (file.entry->type == FileType::file &&
                (!file.entry->patches.empty() || !python.has_bytecode) && python.is_source(file.path) &&
                m_plan.find(python.bytecode_path(file.path)) == nullptr) {
                sources.push_back({file.path, file.entry->mtime, read_file(path::join(m_root, file.path))});
            }
        }
        std::vector<std::string> compiled;
        try {
            compiled = compile_bytecode(path::join(m_root, python.executable), sources, workers);
        } catch (const Error& error) {
            report::warn(error.what(), fmt::format("Python will compile {} when it imports them",
                                                   counted(sources.size(), "file")));
        }
        for (size_t i = 0; i < compiled.size(); ++i) {
            if (!compiled[i].empty()) {
                const std::string& path = add(python.bytecode_path(sources[i].path), compiled[i]);
                files_of(*m_plan.find(sources[i].path)->package).push_back({path, nullptr, {}, 0});
            }
        }
    }

    void write_record(const Package& package) {
        if (package.kind != PackageKind::conda && package.kind != PackageKind::wheel) {
            return;
        }
        auto& files = files_of(package);
        for (RecordedFile& file : files) {
            if (file.entry != nullptr && !file.entry->patches.empty()) {
                const File patched = File::open(path::join(m_root, file.path));
                file.sha256 = sha256(patched.chunks());
                file.size = patched.size();
            }
        }
        if (package.kind == PackageKind::conda) {
            add(conda_record_path(package), conda_record(package, files));
        } else {
            add(wheel_record_path(package), wheel_record(package, files));
        }
    }

    /// Packages' `etc/conda/env_vars.d`, in name order; the manifest's values win.
    void collect_variables() {
        for (const PlannedFile& file : m_plan.files) {
            if (path::parent(file.path) != "etc/conda/env_vars.d" || file.entry->type != FileType::file) {
                continue;
            }
            const Json values =
                parse_json(read_file(path::join(m_root, file.path)), file.path, Exit::failure);
            for (const auto& item : values.items()) {
                if (item.key() != "PATH" && item.value().is_string() && item.value() != "***unset***") {
                    m_state.variables[item.key()] = item.value();
                }
            }
        }
        for (const auto& [name, value] : m_index.variables) {
            m_state.variables[name] = value;
        }
    }

    const std::string& add(const std::string& path, std::string_view bytes) {
        bool safe = path::is_safe(path);
        for (std::string_view part = path; safe && !part.empty(); part = path::parent(part)) {
            safe = m_plan.find(part) == nullptr;
        }
        if (!safe) {
            throw Error(Exit::damaged,
                        fmt::format("its path '{}' is outside the prefix, or taken", escape_bytes(path)));
        }
        write_file(path::join(m_root, path), bytes);
        const Digest digest = sha256(bytes);
        const std::lock_guard lock(m_mutex);
        return m_state.derived.emplace(path, digest).first->first;
    }

private:
    std::vector<RecordedFile>& files_of(const Package& package) {
        return m_files[static_cast<size_t>(&package - m_index.packages.data())];
    }

    const Index& m_index;
    const Plan& m_plan;
    const std::string& m_root;
    State& m_state;
    std::vector<std::vector<RecordedFile>> m_files; ///< by package
    std::mutex m_mutex;
};

} // namespace

State derive_files(const Bundle& bundle, const Plan& plan, const std::string& root, const std::string& prefix,
                   Workers& workers) {
    const Index& index = bundle.index();
    State state{index.name, bundle.id(), prefix, index.python ? index.python->executable : "",
                {},         index.checks};
    Deriver deriver(index, plan, root, state);
    if (index.python) {
        deriver.compile_sources(*index.python, workers);
    }
    workers.for_each(index.packages.size(), [&](size_t i) { deriver.write_record(index.packages[i]); });
    deriver.add("conda-meta/history", conda_history(index));
    deriver.collect_variables();
    const Activation activation = state.activation();
    deriver.add("bin/activate", sh_activation_script(activation));
    deriver.add("bin/activate.fish", fish_activation_script(activation));
    deriver.add("bin/activate.csh", csh_activation_script(activation));
    write_file(path::join(root, head_file), bundle.head());
    return state;
}

} // namespace envpack
