#include "install/derive.hpp"

#include "activate/activation_scripts.hpp"
#include "activate/conda_hooks.hpp"
#include "activate/conda_variables.hpp"
#include "base/fs.hpp"
#include "base/path.hpp"
#include "base/report.hpp"
#include "install/bytecode.hpp"
#include "platform/platform.hpp"
#include "platform/windows_names.hpp"
#include "prefix/bundled_toolkit.hpp"
#include "prefix/prefix_files.hpp"
#include "prefix/records.hpp"

#include <algorithm>
#include <mutex>

namespace envpack {
namespace {

class Deriver {
public:
    Deriver(const Index& index, const Plan& plan, const Derivation& derivation, PrefixState& state)
        : m_index(index), m_plan(plan), m_derivation(derivation), m_state(state),
          m_files(index.packages.size()) {
        for (const PlannedFile& file : plan.files) {
            const auto package_number = static_cast<size_t>(file.package - index.packages.data());
            m_files[package_number].push_back(&file);
        }
    }

    /// Makes a package's bytecode and its record. Several threads may call this at once.
    void add_package(size_t number, Workers& workers) {
        Strings bytecode;
        if (m_index.python) {
            bytecode = add_bytecode(m_files[number], *m_index.python, workers);
        }
        add_record(m_index.packages[number], m_files[number], bytecode);
    }

    void add_conda_history() {
        if (!is_virtualenv()) {
            add_file(std::string(history_file), conda_history(m_index));
        }
    }

    /// Reads the packages' files in `variables_folder`, in name order. The manifest's values win.
    void collect_variables() {
        for (const PlannedFile& file : m_plan.files) {
            if (path::parent(file.path) == variables_folder && file.entry->type == FileType::file) {
                collect_variables_from(file);
            }
        }
        for (const auto& [name, value] : m_index.variables) {
            m_state.variables[name] = value;
        }
    }

    /// The variables must have been collected.
    void add_activation_scripts() {
        const Activation activation = m_state.activation();
        for (const auto& [path, text] : activation_scripts(activation)) {
            add_file(path, text);
        }
        if (!is_virtualenv() && !native_platform().is_windows()) {
            add_conda_hooks(activation);
        }
    }

private:
    std::string location_of(std::string_view path) const { return path::join(m_derivation.root, path); }

    /// conda cannot activate a virtualenv, or keep records of it.
    bool is_virtualenv() const { return m_index.python && !m_index.python->base.empty(); }

    /// Everybody may read the activation scripts, so a private file's values stay out of them.
    void collect_variables_from(const PlannedFile& file) {
        if (file.entry->is_private) {
            report::warn(fmt::format("{} is private, so {} does not set its variables", file.path,
                                     native_layout().usual_activation()),
                         "`run` and conda's activation set them, for the file's owner");
            return;
        }
        for (auto& [name, value] : read_package_variables(location_of(file.path))) {
            m_state.variables[name] = std::move(value);
        }
    }

    bool is_taken_by_user(const std::string& hook) const {
        if (m_derivation.kept.contains(hook) || !fs::is_present(location_of(hook))) {
            return false;
        }
        return !is_conda_hook_text(try_read_file(location_of(hook)).value_or(""));
    }

    /// The bundle or the user may have a file or a link where the hooks belong.
    void add_conda_hooks(const Activation& activation) {
        std::string obstacle;
        for (const CondaHook& hook : conda_hooks(activation)) {
            if (m_plan.find(hook.path) != nullptr) {
                continue;
            }
            if (!is_free(hook.path) || !has_plain_parents(m_derivation.root, hook.path)) {
                obstacle = fmt::format("{} is not a plain folder", path::parent(hook.path));
            } else if (is_taken_by_user(hook.path)) {
                obstacle = hook.path + " is not envpack's";
            } else {
                add_file(hook.path, hook.text);
            }
        }
        if (!obstacle.empty()) {
            report::warn(obstacle + ", so conda's own activation may differ from envpack's",
                         fmt::format("activate with {}", native_layout().usual_activation()));
        }
    }

    /// A bundle has no bytecode for patched sources, and none at all if its Python did not run at build time.
    /// A private source gets none, since everybody could read it there.
    bool lacks_bytecode(const PlannedFile& file, const Python& python) const {
        if (file.entry->is_private) {
            return false;
        }
        const bool was_compiled = python.has_bytecode && file.entry->patches->empty();
        if (was_compiled || file.entry->type != FileType::file || !python.is_source(file.path)) {
            return false;
        }
        return m_plan.find(python.bytecode_path(file.path)) == nullptr;
    }

    /// Returns the paths of the bytecode, whether it is new or kept.
    Strings add_bytecode(const std::vector<const PlannedFile*>& files, const Python& python,
                         Workers& workers) {
        Strings paths;
        std::vector<PythonSource> sources;
        for (const PlannedFile* file : files) {
            if (!lacks_bytecode(*file, python)) {
                continue;
            }
            std::string bytecode = python.bytecode_path(file->path);
            if (m_derivation.kept.contains(bytecode)) {
                paths.push_back(std::move(bytecode));
                continue;
            }
            const std::string source = location_of(file->path);
            if (fs::is_readable(source)) {
                sources.push_back(
                    {.path = file->path, .mtime = fs::status(source).mtime, .text = read_file(source)});
            }
        }
        const std::vector<std::string> compiled =
            try_compile_bytecode(location_of(python.executable), sources, workers);
        for (size_t i = 0; i < compiled.size(); ++i) {
            if (!compiled[i].empty()) {
                paths.push_back(python.bytecode_path(sources[i].path));
                add_file(paths.back(), compiled[i]);
            }
        }
        std::sort(paths.begin(), paths.end());
        return paths;
    }

    /// Only a patched file is read.
    RecordedFile as_installed(const PlannedFile& file) const {
        const FileEntry& entry = *file.entry;
        RecordedFile recorded{.path = file.path, .entry = &entry, .sha256 = entry.sha256, .size = entry.size};
        if (!entry.patches->empty() && fs::is_readable(location_of(file.path))) {
            const File patched = File::open(location_of(file.path));
            recorded.sha256 = sha256(patched.chunks());
            recorded.size = patched.size();
        }
        return recorded;
    }

    void add_record(const Package& package, const std::vector<const PlannedFile*>& files,
                    const Strings& bytecode) {
        const std::optional<std::string> record = record_path(package);
        if (!record || m_derivation.kept.contains(*record)) {
            return;
        }
        std::vector<RecordedFile> recorded;
        recorded.reserve(files.size() + bytecode.size());
        for (const PlannedFile* file : files) {
            recorded.push_back(as_installed(*file));
        }
        for (const auto& path : bytecode) {
            recorded.push_back({.path = path});
        }
        if (package.kind == PackageKind::conda) {
            add_file(*record, conda_record(package, recorded));
        } else {
            add_file(*record, wheel_record(package, recorded));
        }
    }

    /// Whether `path` is in the prefix, outside envpack's folder, and neither at nor below a planned file.
    bool is_free(std::string_view path) const {
        if (!path::is_safe(path) || path::within(path, state_folder)) {
            return false;
        }
        if (native_platform().is_windows() && !windows_objection_to(path).empty()) {
            return false;
        }
        for (std::string_view part = path; !part.empty(); part = path::parent(part)) {
            if (m_plan.find(part) != nullptr) {
                return false;
            }
        }
        return true;
    }

    /// Writes a derived file and notes it in the state, unless an earlier one is kept.
    void add_file(const std::string& path, std::string_view bytes) {
        if (!is_free(path)) {
            throw Error(Exit::damaged,
                        fmt::format("its path '{}' is outside the prefix, or taken", escape_bytes(path)));
        }
        if (m_derivation.kept.contains(path)) {
            return;
        }
        write_file(path::join(m_derivation.into, path), bytes);
        const Digest digest = sha256(bytes);
        const std::lock_guard lock(m_mutex);
        m_state.derived[path] = digest;
    }

    const Index& m_index;
    const Plan& m_plan;
    const Derivation& m_derivation;
    PrefixState& m_state;
    std::vector<std::vector<const PlannedFile*>> m_files; ///< by package
    std::mutex m_mutex;                                   ///< guards `m_state.derived`
};

} // namespace

std::optional<std::string> record_path(const Package& package) {
    switch (package.kind) {
    case PackageKind::conda:
        return conda_record_path(package);
    case PackageKind::wheel:
        return wheel_record_path(package);
    default:
        return std::nullopt;
    }
}

PrefixState derive_files(const Bundle& bundle, const Plan& plan, const Derivation& derivation,
                         Workers& workers) {
    const Index& index = bundle.index();
    PrefixState state{
        .name = index.name,
        .bundle_id = bundle.id(),
        .prefix = derivation.prefix,
        .python = index.python ? index.python->executable : "",
        .checks = index.checks,
        .derived = derivation.kept,
        .cuda_home = bundled_cuda_home(plan),
    };
    if (const auto installer = Digest::from_hex(index.installer)) {
        state.derived[installer_file()] = *installer;
    }
    Deriver deriver(index, plan, derivation, state);
    workers.for_each(index.packages.size(), [&](size_t i) { deriver.add_package(i, workers); });
    deriver.add_conda_history();
    deriver.collect_variables();
    deriver.add_activation_scripts();
    bundle.write_head(path::join(derivation.into, head_file));
    return state;
}

} // namespace envpack
