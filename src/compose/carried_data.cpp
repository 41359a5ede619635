#include "compose/carried_data.hpp"

#include "base/path.hpp"
#include "base/report.hpp"
#include "compose/cached_files.hpp"
#include "compose/data_places.hpp"
#include "known/data_caches.hpp"
#include "package/file_layer.hpp"
#include "resolve/data_pins.hpp"

#include <algorithm>

namespace envpack {
namespace {

std::string hub_folder_of(const std::string& repository) {
    return "models--" + replace_all(repository, "/", "--");
}

std::string digest_of_pins(const std::vector<PinnedFile>& files) {
    Sha256 hash;
    for (const PinnedFile& file : files) {
        hash.update(fmt::format("{1}{0}{2}{3}{0}", nul, file.path, file.sha256.hex(), file.target));
    }
    return hash.finish().hex();
}

class DataComposer {
public:
    DataComposer(Draft& draft, BuildContext& context, const Lock& lock, DraftUse use)
        : m_draft(draft), m_context(context), m_manifest(context.manifest), m_lock(lock), m_use(use),
          m_places(data_places(context.manifest)) {}

    void add_all() {
        for (const UrlFileSpec& file : m_manifest.url_files) {
            add_url_file(file);
        }
        for (const ModelSpec& model : m_manifest.models) {
            add_model(model);
        }
        if (m_use == DraftUse::bundle && m_lock.prefetch && !m_manifest.prefetch.empty()) {
            add_prefetched(*m_lock.prefetch);
        }
        if (!m_places.hub.empty()) {
            add_folders();
            set_variables();
        }
    }

private:
    /// Without them, the Hub's library too keeps each file in its snapshot.
    bool has_links() const { return !m_manifest.target.platform().is_windows(); }

    void add_url_file(const UrlFileSpec& spec) {
        const FilePin& pin = *find_file_pin(m_lock, spec);
        if (m_manifest.excludes(spec.destination())) {
            return;
        }
        const CachedFile file{.pin = {.path = spec.destination(),
                                      .sha256 = pin.sha256,
                                      .size = pin.size,
                                      .executable = spec.into == m_manifest.target.layout().programs},
                              .name = spec.name,
                              .download = [&] { return download_for(spec, pin, m_context.sources()); }};
        Package package{.kind = PackageKind::files,
                        .name = spec.destination(),
                        .file = pin.file,
                        .sha256 = pin.sha256.hex(),
                        .requested = true};
        add_cached_files(m_draft, package, {file}, m_context);
        m_draft.index.packages.push_back(std::move(package));
    }

    /// Code that names no revision asks for the default one. It gets that, or else the first that is listed.
    bool answers_for_default(const ModelSpec& model) const {
        const ModelSpec* chosen = nullptr;
        for (const ModelSpec& other : m_manifest.models) {
            if (other.repository == model.repository &&
                (chosen == nullptr || other.revision == default_revision)) {
                chosen = &other;
            }
        }
        return chosen == &model;
    }

    void add_names(const ModelSpec& model, const ModelPin& pin, GeneratedFiles& files) const {
        const std::string folder = path::join(m_places.hub, hub_folder_of(pin.repository));
        if (pin.revision != pin.commit) {
            files.add(fmt::format("{}/refs/{}", folder, pin.revision), pin.commit);
        }
        if (!answers_for_default(model)) {
            return;
        }
        files.add(fmt::format("{}/refs/{}", folder, default_revision), pin.commit);
        const bool has_own_entry =
            std::ranges::count(m_manifest.models, pin.current_name(), &ModelSpec::repository) > 0;
        if (!has_own_entry && !has_links()) {
            report::warn(fmt::format("on Windows, {} is not found under its new name {}", pin.repository,
                                     pin.renamed_to),
                         "list it under the name that your code uses");
        } else if (!has_own_entry) {
            files.add_link(path::join(m_places.hub, hub_folder_of(pin.renamed_to)),
                           hub_folder_of(pin.repository));
        }
    }

    void add_model(const ModelSpec& model) {
        const ModelPin& pin = *find_model_pin(m_lock, model);
        const std::string folder = path::join(m_places.hub, hub_folder_of(pin.repository));
        GeneratedFiles names;
        std::vector<CachedFile> blobs;
        path::Set blob_paths;
        for (const PinnedFile& file : pin.files) {
            const std::string link = fmt::format("{}/snapshots/{}/{}", folder, pin.commit, file.path);
            std::string blob = link;
            if (has_links()) {
                blob = fmt::format("{}/blobs/{}", folder, file.sha256.hex());
                names.add_link(link, path::relative(blob, path::parent(link)));
            }
            if (blob_paths.insert(blob).second) {
                blobs.push_back(
                    {.pin = {.path = blob, .sha256 = file.sha256, .size = file.size},
                     .name = file.path,
                     .download = [&] { return download_for(model, pin, file, m_context.sources()); }});
            }
        }
        add_names(model, pin, names);
        Package package{.kind = PackageKind::model,
                        .name = pin.repository,
                        .version = pin.commit,
                        .build = pin.revision,
                        .sha256 = digest_of_pins(pin.files),
                        .license = pin.license,
                        .requested = true};
        m_draft.add_layer(package, names.layer(m_context.layers));
        add_cached_files(m_draft, package, blobs, m_context);
        m_draft.index.packages.push_back(std::move(package));
    }

    void add_prefetched(const PrefetchPin& pin) {
        std::vector<CachedFile> files;
        for (const PinnedFile& file : pin.files) {
            files.push_back({.pin = file,
                             .name = file.path,
                             .download = [&] { return Download{.file = file.path, .sha256 = file.sha256}; },
                             .wants_own_layer = file.size >= least_large_file});
        }
        Package package{.kind = PackageKind::prefetch,
                        .name = prefetch_name,
                        .sha256 = digest_of_pins(pin.files),
                        .requested = true};
        add_cached_files(m_draft, package, files, m_context);
        m_draft.index.packages.push_back(std::move(package));
        for (const auto& command : m_manifest.prefetch) {
            m_draft.index.prefetched.push_back(command_mark(command));
        }
    }

    void add_folders() {
        GeneratedFiles files;
        for (const auto& folder : m_places.folders) {
            files.add_folder(folder);
        }
        for (const auto& name : data_caches::hub_version_files()) {
            files.add(path::join(m_places.hub, name), "1");
        }
        Package package{.kind = PackageKind::generated, .name = "data-folders"};
        m_draft.add_layer(package, files.layer(m_context.layers));
        m_draft.index.packages.push_back(std::move(package));
    }

    bool has_hub_data() const {
        const auto is_the_hubs = [&](const PinnedFile& file) {
            return file.type == FileType::link && path::within(file.path, m_places.hub);
        };
        return !m_lock.models.empty() ||
               (m_lock.prefetch && std::ranges::any_of(m_lock.prefetch->files, is_the_hubs));
    }

    void set_variables() {
        Variables& variables = m_draft.index.variables;
        for (const auto& [name, folder] : m_places.by_variable) {
            variables.try_emplace(name, "{prefix}/" + folder);
        }
        if (has_hub_data()) {
            for (const auto& name : data_caches::hub_offline_variables()) {
                variables.try_emplace(name, stays_offline() ? "1" : "0");
            }
        }
    }

    /// Either variable turns the network off, so one that the manifest sets to 0 must decide for both.
    bool stays_offline() const {
        return std::ranges::none_of(data_caches::hub_offline_variables(), [&](const std::string& name) {
            const auto found = m_manifest.variables.find(name);
            return found != m_manifest.variables.end() &&
                   !has({"1", "on", "yes", "true"}, lower(found->second));
        });
    }

    Draft& m_draft;
    BuildContext& m_context;
    const Manifest& m_manifest;
    const Lock& m_lock;
    DraftUse m_use;
    DataPlaces m_places;
};

} // namespace

void add_carried_data(Draft& draft, BuildContext& context, const Lock& lock, DraftUse use) {
    DataComposer(draft, context, lock, use).add_all();
}

} // namespace envpack
