#include "export/originals.hpp"

#include "base/fs.hpp"
#include "base/json.hpp"
#include "base/path.hpp"
#include "base/report.hpp"
#include "compile/source_wheels.hpp"
#include "resolve/pinned_layers.hpp"

namespace envpack {
namespace {

void extend_channel(BuildContext& context, const Lock& lock, const std::string& channel) {
    PinnedLayers layers(context);
    for (const CondaPin& pin : lock.conda) {
        layers.add(pin);
    }
    layers.make();
    for (const auto& subdir : Strings{context.manifest.target.subdir, "noarch"}) {
        const std::string file = fmt::format("{}/{}/repodata.json", channel, subdir);
        Json index = parse_json(try_read_file(file).value_or(R"({"packages": {}, "packages.conda": {}})"),
                                file, Exit::failure);
        index["info"]["subdir"] = subdir;
        for (const CondaPin& pin : lock.conda) {
            if (pin.subdir == subdir) {
                Json& record = index[pin.file.ends_with(".conda") ? "packages.conda" : "packages"][pin.file];
                record = Json::parse(layers.of(pin)->facts.conda_index);
                record.update({{"depends", pin.depends},
                               {"constrains", pin.constrains},
                               {"sha256", pin.sha256.hex()},
                               {"size", fs::status(context.cache.download(pin.sha256)).size}});
            }
        }
        fs::make_folders(std::string(path::parent(file)));
        replace_file(file, dump_json(index, 1) + "\n");
        fs::discard(file + ".zst"); // it would hide the new index
    }
}

} // namespace

SavedOriginals save_originals(BuildContext& context, const Lock& lock, const std::string& folder) {
    Sources& sources = context.sources();
    std::vector<Download> wanted;
    Strings places;
    const auto add = [&](const auto& pin, const std::string& below) {
        wanted.push_back(sources.wanted(pin));
        places.push_back(fmt::format("{}/{}/{}", folder, below, pin.file));
    };
    BuildPython python(context, lock.conda);
    for (const CondaPin& pin : lock.conda) {
        add(pin, "conda/" + pin.subdir);
    }
    for (const PipPin& pin : lock.pip) {
        add(wheel_for(pin, context, python), "wheels");
        if (pin.source == PipSource::sdist) {
            add(pin, "wheels");
        }
    }
    for (const Artifact& pin : lock.archives) {
        add(pin, "archives");
        if (std::count(places.begin(), places.end(), places.back()) > 1) {
            places.back() = fmt::format("{}/archives/{}/{}", folder, pin.name, pin.file);
        }
    }
    const std::vector<Digest> digests = sources.downloader().fetch_all(wanted, context.workers.count());
    report::step(fmt::format("Saving {} in {}", counted(places.size(), "file"), folder));
    context.workers.for_each(places.size(), [&](size_t i) {
        if (!fs::exists(places[i]) || sha256_of_file(places[i]) != digests[i]) {
            fs::make_folders(std::string(path::parent(places[i])));
            copy_file(context.cache.download(digests[i]), places[i]);
        }
    });
    if (!lock.conda.empty()) {
        extend_channel(context, lock, folder + "/conda");
    }
    SavedOriginals saved{places.size()};
    for (const auto& place : places) {
        saved.size += fs::status(place).size;
    }
    return saved;
}

} // namespace envpack
