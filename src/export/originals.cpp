#include "export/originals.hpp"

#include "base/fs.hpp"
#include "base/inputs.hpp"
#include "base/json.hpp"
#include "base/path.hpp"
#include "base/report.hpp"
#include "fetch/hub.hpp"
#include "resolve/data_pins.hpp"
#include "resolve/pinned_layers.hpp"

namespace envpack {
namespace {

/// The files to save. The two lists run side by side.
struct Originals {
    std::vector<Download> downloads;
    Strings destinations;

    void add(Download download, std::string destination) {
        downloads.push_back(std::move(download));
        destinations.push_back(std::move(destination));
    }
};

/// Those of the environment, and then those that only builds use.
std::vector<CondaPin> all_conda_pins(const Lock& lock) {
    std::vector<CondaPin> pins = lock.conda;
    for (const CondaPin& tool : lock.build_conda()) {
        if (std::ranges::count(lock.conda, tool.file, &CondaPin::file) == 0) {
            pins.push_back(tool);
        }
    }
    for (const CondaPin& pin : lock.builder_python) {
        const auto is_it = [&](const CondaPin& other) {
            return other.file == pin.file && other.subdir == pin.subdir;
        };
        if (std::ranges::none_of(pins, is_it)) {
            pins.push_back(pin);
        }
    }
    return pins;
}

/// The folder `models` is laid out as the Hub's URLs are, so that it can be a model's mirror.
void add_data_originals(BuildContext& context, const Lock& lock, const std::string& folder,
                        Originals& originals) {
    for (const UrlFileSpec& file : context.manifest.url_files) {
        originals.add(download_for(file, *find_file_pin(lock, file), context.sources()),
                      fmt::format("{}/files/{}", folder, file.destination()));
    }
    for (const ModelSpec& model : context.manifest.models) {
        const ModelPin& pin = *find_model_pin(lock, model);
        for (const PinnedFile& file : pin.files) {
            originals.add(download_for(model, pin, file, context.sources()),
                          fmt::format("{}/models/{}", folder,
                                      hub_file_path(pin.current_name(), pin.commit, file.path)));
        }
    }
}

Originals list_originals(BuildContext& context, const Lock& lock, const std::vector<PipPin>& wheels,
                         const std::string& folder) {
    const Sources& sources = context.sources();
    Originals originals;
    for (const CondaPin& pin : all_conda_pins(lock)) {
        originals.add(sources.download_for(pin), fmt::format("{}/conda/{}/{}", folder, pin.subdir, pin.file));
    }
    for (const std::vector<PipPin>& pins : {wheels, lock.pip, lock.build_pip()}) {
        for (const PipPin& pin : pins) {
            const bool is_file = pin.source == PipSource::wheel || pin.source == PipSource::sdist;
            const std::string destination = fmt::format("{}/wheels/{}", folder, pin.file);
            if (is_file && !has(originals.destinations, destination)) {
                originals.add(sources.download_for(pin), destination);
            }
        }
    }
    for (const Artifact& pin : lock.archives) {
        std::string destination = fmt::format("{}/archives/{}", folder, pin.file);
        if (has(originals.destinations, destination)) { // an earlier archive has the same file name
            destination = fmt::format("{}/archives/{}/{}", folder, pin.name, pin.file);
        }
        originals.add(sources.download_for(pin), destination);
    }
    add_data_originals(context, lock, folder, originals);
    return originals;
}

void copy_from_cache(const Cache& cache, const Digest& digest, const std::string& destination) {
    const bool is_there = fs::exists(destination) && sha256_of_file(destination) == digest;
    if (!is_there) {
        inputs::protect(destination, "write", "give --to another folder");
        fs::make_folders(std::string(path::parent(destination)));
        copy_file(cache.download(digest), destination);
    }
}

/// The channel's repodata so far, or an empty one.
Json read_saved_repodata(const std::string& file) {
    const std::string text = try_read_file(file).value_or(R"({"packages": {}, "packages.conda": {}})");
    return parse_json(text, file, Exit::failure);
}

Json repodata_record(const CondaPin& pin, const Layer& layer, const Cache& cache) {
    Json record = parse_checked_json(layer.facts.conda_index);
    record.update({{"depends", pin.depends},
                   {"constrains", pin.constrains},
                   {"sha256", pin.sha256.hex()},
                   {"size", fs::status(cache.download(pin.sha256)).size}});
    return record;
}

void write_saved_repodata(const std::string& file, const Json& repodata) {
    fs::make_folders(std::string(path::parent(file)));
    replace_file(file, dump_json(repodata, /*indent=*/1) + "\n");
    fs::discard(file + ".zst"); // it would hide the new index
}

/// Adds the packages to the repodata of the folder `channel`.
void extend_channel(BuildContext& context, const std::vector<CondaPin>& pins, const std::string& channel) {
    PinnedLayers layers(context);
    for (const CondaPin& pin : pins) {
        layers.add(pin);
    }
    layers.make();
    for (const auto& subdir :
         std::set<std::string>{context.manifest.target.subdir, native_platform().subdir, "noarch"}) {
        const std::string file = fmt::format("{}/{}/repodata.json", channel, subdir);
        Json repodata = read_saved_repodata(file);
        repodata["info"]["subdir"] = subdir;
        for (const CondaPin& pin : pins) {
            if (pin.subdir == subdir) {
                const char* section = pin.file.ends_with(".conda") ? "packages.conda" : "packages";
                repodata[section][pin.file] = repodata_record(pin, *layers.of(pin), context.cache);
            }
        }
        write_saved_repodata(file, repodata);
    }
}

} // namespace

SavedOriginals save_originals(BuildContext& context, const Lock& lock, const std::vector<PipPin>& wheels,
                              const std::string& folder) {
    const Originals originals = list_originals(context, lock, wheels, folder);
    const Strings& destinations = originals.destinations;
    const std::vector<Digest> digests =
        context.sources().downloader().fetch_all(originals.downloads, context.workers.count());

    report::step(fmt::format("Saving {} in {}", counted(destinations.size(), "file"), folder));
    context.workers.for_each(destinations.size(),
                             [&](size_t i) { copy_from_cache(context.cache, digests[i], destinations[i]); });
    if (!lock.conda.empty()) {
        extend_channel(context, all_conda_pins(lock), folder + "/conda");
    }

    SavedOriginals saved{.files = destinations.size()};
    for (const auto& destination : destinations) {
        saved.size += fs::status(destination).size;
    }
    return saved;
}

} // namespace envpack
