#include "install/derive.hpp"

#include "base/fs.hpp"
#include "base/json.hpp"
#include "base/path.hpp"
#include "base/report.hpp"
#include "install/bytecode.hpp"
#include "prefix/records.hpp"

#include <mutex>

namespace envpack {
namespace {

class Deriver {
public:
    Deriver(const Index& index, const Plan& plan, const Derivation& derivation, PrefixState& state)
        : m_index(index), m_plan(plan), m_derivation(derivation), m_state(state),
          m_files(index.packages.size()) {
        for (const PlannedFile& file : plan.files) {
            m_files[static_cast<size_t>(file.package - index.packages.data())].push_back(&file);
        }
    }

    void add_package(size_t number, Workers& workers) {
        const Package& package = m_index.packages[number];
        const Strings bytecode =
            m_index.python ? compile_sources(m_files[number], *m_index.python, workers) : Strings();
        if (record_path(package).empty() || m_derivation.kept.contains(record_path(package))) {
            return;
        }
        std::vector<RecordedFile> files;
        for (const PlannedFile* file : m_files[number]) {
            RecordedFile& recorded = files.emplace_back(
                RecordedFile{file->path, file->entry, file->entry->sha256, file->entry->size});
            if (!file->entry->patches.empty() && fs::exists(path::join(m_derivation.root, file->path))) {
                const File patched = File::open(path::join(m_derivation.root, file->path));
                recorded.sha256 = sha256(patched.chunks());
                recorded.size = patched.size();
            }
        }
        for (const auto& path : bytecode) {
            files.push_back({path, nullptr, {}, 0});
        }
        add(record_path(package),
            package.kind == PackageKind::conda ? conda_record(package, files) : wheel_record(package, files));
    }

    /// Packages' `etc/conda/env_vars.d`, in name order; the manifest's values win.
    void collect_variables() {
        for (const PlannedFile& file : m_plan.files) {
            if (path::parent(file.path) != variables_folder || file.entry->type != FileType::file) {
                continue;
            }
            const std::string place = path::join(m_derivation.root, file.path);
            const Json values =
                parse_json(fs::exists(place) ? read_file(place) : "{}", file.path, Exit::failure);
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

    void add(const std::string& path, std::string_view bytes) {
        bool safe = path::is_safe(path) && !path::within(path, state_folder);
        for (std::string_view part = path; safe && !part.empty(); part = path::parent(part)) {
            safe = m_plan.find(part) == nullptr;
        }
        if (!safe) {
            throw Error(Exit::damaged,
                        fmt::format("its path '{}' is outside the prefix, or taken", escape_bytes(path)));
        }
        if (!m_derivation.kept.contains(path)) {
            write_file(path::join(m_derivation.into, path), bytes);
            const Digest digest = sha256(bytes);
            const std::lock_guard lock(m_mutex);
            m_state.derived[path] = digest;
        }
    }

private:
    /// Returns the paths of the bytecode, whether it is new or kept.
    Strings compile_sources(const std::vector<const PlannedFile*>& files, const Python& python,
                            Workers& workers) {
        Strings paths;
        std::vector<PythonSource> sources;
        for (const PlannedFile* file : files) {
            if (file->entry->type != FileType::file ||
                (file->entry->patches.empty() && python.has_bytecode) || !python.is_source(file->path) ||
                m_plan.find(python.bytecode_path(file->path)) != nullptr) {
                continue;
            }
            if (m_derivation.kept.contains(python.bytecode_path(file->path))) {
                paths.push_back(python.bytecode_path(file->path));
            } else if (const std::string source = path::join(m_derivation.root, file->path);
                       fs::exists(source)) {
                sources.push_back({file->path, fs::status(source).mtime, read_file(source)});
            }
        }
        const std::vector<std::string> compiled =
            try_compile_bytecode(path::join(m_derivation.root, python.executable), sources, workers);
        for (size_t i = 0; i < compiled.size(); ++i) {
            if (!compiled[i].empty()) {
                add(paths.emplace_back(python.bytecode_path(sources[i].path)), compiled[i]);
            }
        }
        std::sort(paths.begin(), paths.end());
        return paths;
    }

    const Index& m_index;
    const Plan& m_plan;
    const Derivation& m_derivation;
    PrefixState& m_state;
    std::vector<std::vector<const PlannedFile*>> m_files; ///< by package
    std::mutex m_mutex;
};

} // namespace

std::string record_path(const Package& package) {
    return package.kind == PackageKind::conda   ? conda_record_path(package)
           : package.kind == PackageKind::wheel ? wheel_record_path(package)
                                                : "";
}

PrefixState derive_files(const Bundle& bundle, const Plan& plan, const Derivation& derivation,
                         Workers& workers) {
    const Index& index = bundle.index();
    PrefixState state{
        index.name, bundle.id(),  derivation.prefix, index.python ? index.python->executable : "",
        {},         index.checks, derivation.kept};
    if (const auto installer = Digest::from_hex(index.installer)) {
        state.derived[installer_file()] = *installer;
    }
    Deriver deriver(index, plan, derivation, state);
    workers.for_each(index.packages.size(), [&](size_t i) { deriver.add_package(i, workers); });
    if (!index.python || index.python->base.empty()) { // a virtualenv is no conda environment
        deriver.add(std::string(history_file), conda_history(index));
    }
    deriver.collect_variables();
    const Activation activation = state.activation();
    deriver.add("bin/activate", sh_activation_script(activation));
    deriver.add("bin/activate.fish", fish_activation_script(activation));
    deriver.add("bin/activate.csh", csh_activation_script(activation));
    write_file(path::join(derivation.into, head_file), bundle.head());
    return state;
}

} // namespace envpack
