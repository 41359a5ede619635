#include "pack/pack.hpp"

#include "base/fs.hpp"
#include "base/path.hpp"
#include "base/report.hpp"
#include "compose/bytecode_layers.hpp"
#include "compose/clobbers.hpp"
#include "compose/library_links.hpp"
#include "install/preflight.hpp"
#include "pack/base_python.hpp"
#include "pack/existing.hpp"
#include "patchers/prefix_scan.hpp"
#include "prefix/installation.hpp"
#include "prefix/origin.hpp"

#include <algorithm>

namespace envpack {
namespace {

struct Part {
    Package package;
    PackedFiles files;
    Strings prefixes; ///< that its files may name
    LayerPtr layer = {};
    Strings left = {}; ///< files that go on naming one
};

void make_layer(Part& part, const LayerStore& store, Workers& workers) {
    const std::vector<std::pair<std::string, PackedFile>> files(part.files.begin(), part.files.end());
    const auto read = [](const PackedFile& file,
                         const std::function<void(const ByteSource&, uint64_t)>& use) {
        file.text ? use(MemorySource(*file.text), file.text->size())
                  : use(File::open(file.source), fs::status(file.source, fs::Follow::yes).size);
    };
    FileTable entries(files.size());
    std::vector<char> has_more(files.size());
    workers.for_each(files.size(), [&](size_t i) {
        const PackedFile& file = files[i].second;
        FileEntry& entry = entries[i] = {.path = files[i].first,
                                         .type = file.target.empty() ? FileType::file : FileType::link,
                                         .target = file.target};
        if (entry.type == FileType::file) {
            entry.executable = fs::status(file.source, fs::Follow::yes).executable;
            read(file, [&](const ByteSource& bytes, uint64_t size) {
                PrefixMentions mentions = find_mentions(bytes, entry.path, part.prefixes);
                has_more[i] = mentions.has_more ? 1 : 0;
                entry.size = size;
                entry.sha256 = sha256(bytes.chunks());
                entry.patches = std::move(mentions.patches);
            });
        }
    });
    for (size_t i = 0; i < files.size(); ++i) {
        append(part.left, has_more[i] != 0 ? Strings{files[i].first} : Strings());
    }
    part.layer = store.get("found " + encode_table(entries), [&](LayerWriter& writer) {
        for (size_t i = 0; i < files.size(); ++i) {
            if (entries[i].type == FileType::link) {
                writer.add(entries[i]);
            } else {
                read(files[i].second, [&](const ByteSource& bytes, uint64_t /*size*/) {
                    writer.add(entries[i], bytes.chunks());
                });
            }
        }
    });
}

class Packer {
public:
    Packer(const PackOptions& options, Draft& draft)
        : m_options(options), m_root(options.root), m_index(draft.index), m_prefixes{m_root} {
        add_unique(m_prefixes, fs::real_path(m_root));
        append(m_prefixes, former_prefixes(m_root));
        m_index.python = find_python(m_root);
        m_index.variables = conda_variables(m_root);
        if (const auto state = read_state(m_root)) {
            add_unique(m_prefixes, state->prefix);
            m_index.variables = state->variables;
            m_index.checks = state->checks;
        }
        append(m_index.checks.imports, options.imports);
    }

    std::vector<Part> parts(Workers& workers) {
        std::optional<BasePython> base =
            m_index.python ? find_base_python(m_root, m_index.python->site_packages) : std::nullopt;
        std::vector<Part> all;
        if (base && base->files.empty()) {
            m_index.python->base = base->program;
            report::warn(fmt::format("the virtualenv's Python is the system's, {}, which cannot be carried",
                                     base->program),
                         "the server must have the same version there; install checks that. A manifest with "
                         "`python:` needs none");
        } else if (base) {
            all.push_back({{PackageKind::files, "python", m_index.python->version},
                           std::move(base->files),
                           {base->prefix}});
        }
        const PackedFiles carried = all.empty() ? PackedFiles() : all[0].files;
        const ExternalFiles outside(m_prefixes, m_options.include_external);
        for (FoundPackage& found : find_packages(m_root, files_below(m_root), workers)) {
            Part& part = all.emplace_back(Part{std::move(found.package), {}, m_prefixes});
            PackedFiles interpreters;
            for (const auto& path : found.paths) {
                const std::string file = path::join(m_root, path);
                const fs::Kind kind = fs::status(file).kind;
                const bool is_interpreter =
                    base && path.starts_with("bin/python") && part.package.kind == PackageKind::files;
                if (kind == fs::Kind::special) {
                    report::warn(fmt::format("{} is a device, socket or pipe, and is left out", file));
                } else if (!is_left_out(path) &&
                           (carried.empty() ||
                            (path != "pyvenv.cfg" && !(is_interpreter && carried.contains(path))))) {
                    (is_interpreter ? interpreters : part.files)[path] = {
                        file, {}, kind == fs::Kind::link ? fs::read_link(file) : ""};
                }
            }
            outside.settle(part.files);
            part.files.merge(interpreters);
        }
        return all;
    }

private:
    bool is_left_out(const std::string& path) const {
        const auto matches = [&](const auto& pattern) { return path::matches(pattern, path); };
        const bool of_conda_itself =
            has({"pkgs", "envs"}, before(path, "/")) && fs::is_folder(m_root + "/conda-meta");
        if (of_conda_itself) {
            report::warn(fmt::format("{}/ holds conda's own downloads or other environments, and is left out",
                                     before(path, "/")));
        }
        return of_conda_itself || path::within(path, native_layout().library_links) ||
               std::any_of(m_options.exclude.begin(), m_options.exclude.end(), matches);
    }

    const PackOptions& m_options;
    const std::string& m_root;
    Index& m_index;
    Strings m_prefixes;
};

} // namespace

Draft draft_from_prefix(const PackOptions& options, const LayerStore& store, Workers& workers) {
    const std::string& root = options.root;
    refuse_unfinished(root);
    if (!fs::is_folder(root + "/conda-meta") && !fs::exists(root + "/pyvenv.cfg")) {
        throw Error(Exit::usage,
                    fmt::format("cannot pack {}: {}", root,
                                fs::is_folder(root) ? "it has neither conda-meta nor pyvenv.cfg"
                                                    : "there is no such folder"),
                    "give the folder of a conda environment or a virtualenv");
    }
    report::step("Reading " + root);
    Draft draft{{options.name, "envpack " ENVPACK_VERSION, options.target}};
    std::vector<Part> parts = Packer(options, draft).parts(workers);
    workers.for_each(parts.size(), [&](size_t i) { make_layer(parts[i], store, workers); });
    Strings left;
    Strings prefixes;
    for (Part& part : parts) {
        append(left, part.left);
        for (const auto& prefix : part.left.empty() ? Strings() : part.prefixes) {
            add_unique(prefixes, prefix);
        }
        draft.add_layer(part.package, part.layer);
        draft.index.packages.push_back(std::move(part.package));
    }
    warn_of_mentions(left, prefixes);
    settle_clobbers(draft);
    if (const auto python = draft.index.python; python && python->has_bytecode) {
        const std::string program = path::join(root, python->executable);
        add_bytecode(
            draft, store, sha256_of_file(program).hex() + python->version, [&] { return program; }, workers);
    }
    add_library_links(draft, store);
    return draft;
}

} // namespace envpack
