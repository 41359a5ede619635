#include "install/relocate.hpp"

#include "base/fs.hpp"
#include "base/path.hpp"
#include "base/report.hpp"
#include "install/bytecode.hpp"
#include "install/derive.hpp"
#include "install/preflight.hpp"
#include "patchers/prefix_scan.hpp"
#include "prefix/installation.hpp"
#include "prefix/origin.hpp"
#include "prefix/swap.hpp"

#include <algorithm>

namespace envpack {
namespace {

/// What one file needs.
struct Repair {
    enum class Kind { none, own, found, link, bytecode };
    Kind kind = Kind::none;
    FileEntry entry = {}; ///< its sites, or a link's new target
    bool has_more = false;
};

class Relocation {
public:
    Relocation(const InstallOptions& options, const Installation* own, Strings from, Workers& workers)
        : m_options(options), m_root(options.prefix), m_own(own), m_from(std::move(from)), m_workers(workers),
          m_paths(files_below(m_root)), m_repairs(m_paths.size()) {}

    RelocateResult decide() {
        report::step(
            fmt::format("Looking for {} in {}", join(m_from, " and "), counted(m_paths.size(), "file")));
        m_workers.for_each(m_paths.size(), [&](size_t i) { m_repairs[i] = examine(m_paths[i]); });
        RelocateResult result{m_from};
        Plan plan;
        const Package environment{.name = "the environment"};
        for (size_t i = 0; i < m_paths.size(); ++i) {
            const Repair& repair = m_repairs[i];
            if (repair.kind != Repair::Kind::none && repair.kind != Repair::Kind::bytecode) {
                result.repaired.push_back(m_paths[i]);
                plan.files.push_back({m_paths[i], &repair.entry, &environment, nullptr});
            }
            append(result.left, repair.has_more ? Strings{m_paths[i]} : Strings());
        }
        warn_of_mentions(result.left, m_from);
        if (const std::string home = venv_setting(m_root, "home");
            !home.empty() && !fs::exists(m_root + "/bin/python")) {
            report::warn(fmt::format("the virtualenv's own Python, in {}, is not on this machine", home),
                         "install the same version there, or run `envpack pack` on the machine that has it");
        }
        enforce(check_prefix(plan, m_root), m_options.allowed, "relocate to " + m_root);
        return result;
    }

    void apply(Swap& swap) const {
        const std::string staging = swap.staging();
        m_workers.for_each(m_paths.size(), [&](size_t i) {
            stage(m_paths[i], m_repairs[i], path::join(staging, m_paths[i]));
        });
        Strings out;
        Strings bytecode;
        for (size_t i = 0; i < m_paths.size(); ++i) {
            append(out, m_repairs[i].kind == Repair::Kind::none ? Strings() : Strings{m_paths[i]});
            append(bytecode, m_repairs[i].kind == Repair::Kind::bytecode ? Strings{m_paths[i]} : Strings());
        }
        std::map<std::string, Digest> kept;
        std::map<std::string, std::string> scripted;
        if (m_own != nullptr) {
            choose_derived(out, kept, scripted, staging);
        }
        swap.take_out(out, {});
        swap.move_in(fs::list_files(staging), {});
        recompile(bytecode, staging);
        if (m_own != nullptr) {
            PrefixState state =
                derive_files(m_own->head, m_own->plan, {m_root, staging, m_root, kept}, m_workers);
            state.trusted = m_own->state.trusted;
            state.scripted = scripted;
            write_file(path::join(staging, state_file), encode_state(state));
        }
        swap.move_in(fs::list_files(staging), {});
        swap.commit(Swap::Backup::discard);
    }

private:
    /// Of envpack's own files, only those with sites or with a new size or time are read.
    std::optional<Repair> examine_own(const std::string& path, const fs::Status& status) const {
        const PlannedFile* file = m_own->plan.find(path);
        if (m_own->state.scripted.contains(path) || !m_own->knows(path)) {
            return std::nullopt;
        }
        if (file == nullptr) { // derived, and made again
            return m_own->condition(path) == Condition::intact || path.ends_with(".pyc")
                       ? std::optional(Repair())
                       : std::nullopt;
        }
        const FileEntry& entry = *file->entry;
        if (entry.patches.empty()) {
            const bool untouched =
                entry.type == FileType::file && status.size == entry.size && status.mtime == entry.mtime;
            return untouched || (!path.ends_with(".pyc") && m_own->condition(path) == Condition::intact)
                       ? std::optional(Repair())
                       : std::nullopt;
        }
        if (m_own->condition(path) != Condition::intact) {
            return std::nullopt;
        }
        return entry.patches.sites[0].kind == SiteKind::fixed &&
                       entry.patches.sites.back().kind == SiteKind::fixed
                   ? Repair()
                   : Repair{Repair::Kind::own, entry};
    }

    Repair examine(const std::string& path) const {
        const std::string file = path::join(m_root, path);
        const fs::Status status = fs::status(file);
        if (auto repair = m_own != nullptr ? examine_own(path, status) : std::nullopt) {
            return *repair;
        }
        if (status.kind == fs::Kind::link) {
            const auto target = relative_target(path, fs::read_link(file), m_from);
            return target ? Repair{Repair::Kind::link, {.type = FileType::link, .target = *target}}
                          : Repair();
        }
        PrefixMentions mentions =
            status.kind == fs::Kind::file ? find_mentions(File::open(file), path, m_from) : PrefixMentions();
        if (mentions.patches.empty() && !mentions.has_more) {
            return {};
        }
        if (path.ends_with(".pyc")) { // its strings have their lengths in front
            const bool has_source = path::name(path::parent(path)) == "__pycache__";
            return {has_source ? Repair::Kind::bytecode : Repair::Kind::none, {}, !has_source};
        }
        return {mentions.patches.empty() ? Repair::Kind::none : Repair::Kind::found,
                {.executable = status.executable, .patches = std::move(mentions.patches)},
                mentions.has_more};
    }

    void stage(const std::string& path, const Repair& repair, const std::string& to) const {
        if (repair.kind == Repair::Kind::none || repair.kind == Repair::Kind::bytecode) {
            return;
        }
        fs::make_folders(std::string(path::parent(to)));
        if (repair.kind == Repair::Kind::link) {
            fs::make_link(to, repair.entry.target);
            return;
        }
        const File input = File::open(path::join(m_root, path));
        File output = File::create(to);
        if (repair.kind == Repair::Kind::found) {
            const Patcher patcher(repair.entry.patches, m_root);
            const Chunks next = input.chunks();
            uint64_t offset = 0;
            for (auto chunk = next(); !chunk.empty(); offset += chunk.size(), chunk = next()) {
                patcher.apply(offset, chunk,
                              [&](uint64_t at, std::string_view bytes) { output.write_at(at, bytes); });
            }
        } else if (m_own->copy(*m_own->plan.find(path), repair.entry, m_root, output)) {
            output.set_mtime(repair.entry.mtime);
        } else {
            throw Error(Exit::failure, fmt::format("cannot relocate {}: it is being changed", input.path()),
                        "try again");
        }
        output.copy_permissions(input);
        output.close();
    }

    void choose_derived(Strings& out, std::map<std::string, Digest>& kept,
                        std::map<std::string, std::string>& scripted, const std::string& staging) const {
        for (const auto& [path, digest] : m_own->state.derived) {
            if (path != installer_file() && m_own->condition(path) == Condition::intact &&
                !m_own->state.scripted.contains(path)) {
                out.push_back(path);
            } else {
                kept[path] = digest;
            }
        }
        append(out, {std::string(state_file), std::string(head_file)});
        for (const auto& [path, print] : m_own->state.scripted) {
            const std::string staged = fingerprint(path::join(staging, path));
            scripted[path] = !staged.empty() && m_own->condition(path) == Condition::intact ? staged : print;
        }
    }

    /// Bytecode of other Pythons and optimisation levels is only removed.
    void recompile(const Strings& bytecode, const std::string& staging) const {
        const std::string python = m_root + "/bin/python";
        const Python own{bytecode.empty() ? "" : python_version(python)};
        std::vector<PythonSource> sources;
        for (const auto& path : bytecode) {
            const std::string source = source_of_bytecode(path);
            if (const fs::Status status = fs::status(path::join(m_root, source));
                status.kind == fs::Kind::file && own.bytecode_path(source) == path) {
                sources.push_back({source, status.mtime, read_file(path::join(m_root, source))});
            }
        }
        const std::vector<std::string> compiled = try_compile_bytecode(python, sources, m_workers);
        for (size_t i = 0; i < compiled.size(); ++i) {
            if (!compiled[i].empty()) {
                write_file(path::join(staging, own.bytecode_path(sources[i].path)), compiled[i]);
            }
        }
    }

    const InstallOptions& m_options;
    const std::string m_root;
    const Installation* m_own;
    const Strings m_from;
    Workers& m_workers;
    const Strings m_paths;
    std::vector<Repair> m_repairs; ///< by path
};

} // namespace

RelocateResult relocate(const InstallOptions& options, Strings from, Workers& workers) {
    const std::string& root = options.prefix;
    const auto has_path = [&](std::string_view name) { return fs::exists(path::join(root, name)); };
    if (!has_path(state_folder) && !has_path("conda-meta") && !has_path("pyvenv.cfg") &&
        !has_path("bin/activate")) {
        throw Error(
            Exit::usage,
            fmt::format("cannot relocate {}: it is neither a conda environment nor a virtualenv", root),
            "move or copy the environment first, and give --prefix its new place");
    }
    std::optional<Swap> swap;
    if (!options.dry_run) {
        swap.emplace(root, options.sync);
    }
    refuse_unfinished(root);
    std::optional<Installation> own;
    if (has_path(state_file)) {
        own.emplace(root, workers);
        from.insert(from.begin(), own->state.prefix);
    } else if (from.empty()) {
        from = former_prefixes(root);
    }
    std::erase(from, root);
    if (from.empty()) {
        return {};
    }
    Relocation relocation(options, own ? &*own : nullptr, from, workers);
    RelocateResult result = relocation.decide();
    if (swap) {
        if (swap->previous()) {
            report::warn("the last update can no longer be rolled back once the environment is relocated");
        }
        relocation.apply(*swap);
    }
    return result;
}

} // namespace envpack
