#include "resolve/conda_solver.hpp"

#include "base/fs.hpp"
#include "base/json.hpp"
#include "base/path.hpp"
#include "base/report.hpp"
#include "fetch/repodata.hpp"
#include "fetch/url.hpp"
#include "resolve/advice.hpp"
#include "resolve/solver.hpp"

#include <algorithm>

namespace envpack {
namespace {

constexpr int max_rounds = 8; // of dropping the pins that a conflict names, before all are dropped

struct LocalChannel {
    const Channel* channel;
    std::string alias;  ///< its folder's name, by which micromamba knows it
    std::string mirror; ///< the one that answered
};

class CondaSolver {
public:
    CondaSolver(const Manifest& manifest, Sources& sources, const Cache& cache)
        : m_manifest(manifest), m_sources(sources), m_cache(cache), m_folder(cache.folder("tmp")) {}

    void read_channels() {
        std::vector<Error> failures;
        for (const Channel& channel : m_sources.channels) {
            std::string alias = join(words(percent_encode(channel.name, "-_/:."), "%/:."), "-");
            alias += alias == "defaults" || fs::exists(m_folder / ("channels/" + alias))
                         ? std::to_string(m_channels.size())
                         : "";
            report::step("Reading the channel " + channel.name);
            try {
                m_channels.push_back(
                    {&channel, alias,
                     fetch_channel(channel.name, channel.mirrors, m_manifest.target.subdir,
                                   m_folder / ("channels/" + alias), m_sources.http(), m_cache)});
            } catch (const Error& error) {
                if (!channel.optional) {
                    throw;
                }
                failures.push_back(error);
            }
        }
        for (const Error& failure : failures) {
            if (m_channels.empty() && &failure == &failures.back()) {
                throw failure;
            }
            report::warn(failure.what(), "it is left out; remove it from .condarc if it is gone for good");
        }
        m_incomplete = !failures.empty();
    }

    /// micromamba insists on pip beside Python, which a small private channel may lack. False if this was
    /// done before.
    bool pretend_pip() {
        if (m_pretends_pip) {
            return false;
        }
        write_file(
            m_folder / "pretended/noarch/repodata.json",
            R"({"packages": {"pip-0-0.tar.bz2": {"name": "pip", "version": "0", "build": "0", "build_number": 0}}})");
        return m_pretends_pip = true;
    }

    /// micromamba's answer, with or without a solution.
    Json run(const std::vector<CondaPin>& pins) const {
        Json settings{{"channel_priority", m_sources.channel_priority}, {"pinned_packages", Json::array()}};
        for (const CondaPin& pin : pins) {
            settings["pinned_packages"].push_back(
                fmt::format("{} =={} {}", pin.name, pin.version, pin.build));
        }
        replace_file(m_folder / "settings.yaml", dump_json(settings));
        Command command = solver_command(
            "micromamba", {"create", "--yes", "--dry-run", "--json", "--rc-file", m_folder / "settings.yaml",
                           "--root-prefix", m_folder / "root", "--prefix", m_folder / "prefix", "--platform",
                           m_manifest.target.subdir, "--ssl-verify",
                           "<false>", // it reads only local files, yet would want a CA bundle
                           "--override-channels", "--channel-alias", url::from_path(m_folder / "channels")});
        for (const LocalChannel& local : m_channels) {
            append(command.arguments, {"--channel", url::from_path(m_folder / ("channels/" + local.alias))});
        }
        if (m_pretends_pip) {
            append(command.arguments, {"--channel", url::from_path(m_folder / "pretended")});
        }
        for (const MatchSpec& request : m_manifest.conda_packages) {
            const auto local = std::find_if(m_channels.begin(), m_channels.end(), [&](const auto& one) {
                return one.channel->name == request.channel;
            });
            command.arguments.push_back((local == m_channels.end() ? "" : local->alias + "::") +
                                        request.spec());
        }
        const Target& target = m_manifest.target;
        Variables& environment = command.environment;
        environment["HOME"] = m_folder.path();
        environment["CONDA_OVERRIDE_GLIBC"] = target.glibc;
        environment["CONDA_OVERRIDE_CUDA"] = target.driver_cuda.empty() ? "99.0" : target.driver_cuda;
        environment["CONDA_OVERRIDE_LINUX"] =
            compare_versions(target.glibc, "2.28") < 0 ? "3.10" : "4.18"; // as RHEL pairs them
        environment["CONDA_OVERRIDE_ARCHSPEC"] = "x86_64";
        const ProcessResult outcome = run_process(command);
        if (!trim(outcome.out).starts_with('{')) {
            throw Error(Exit::failure, "cannot resolve the conda packages: micromamba " + outcome.summary());
        }
        Json answer = parse_json(outcome.out, "micromamba's answer", Exit::failure);
        answer["success"] = outcome.ok();
        return answer;
    }

    std::vector<CondaPin> pins_from(const Json& answer, const std::vector<CondaPin>& old) const {
        std::vector<CondaPin> pins;
        for (const Json& record : member_of(member_of(answer, "actions"), "LINK")) {
            if (m_pretends_pip && string_at(record, "name") == "pip") {
                continue;
            }
            const std::string place = after_channels(string_at(record, "url"));
            const auto local = std::find_if(m_channels.begin(), m_channels.end(),
                                            [&](const auto& one) { return one.alias == before(place, "/"); });
            if (local == m_channels.end()) {
                throw Error(Exit::failure,
                            fmt::format("cannot tell which channel has {}", string_at(record, "url")));
            }
            CondaPin pin{{string_at(record, "name"),
                          string_at(record, "version"),
                          string_at(record, "fn"),
                          {},
                          record.value("size", uint64_t{0})},
                         string_at(record, "build"),
                         local->channel->name,
                         std::string(before(after(place, "/"), "/")),
                         strings_at(record, "depends"),
                         strings_at(record, "constrains")};
            pin.url = m_sources.hint_for(url::join(url::join(local->mirror, pin.subdir), pin.file));
            const CondaPin* known = find_pin(old, pin.name);
            if (known != nullptr && known->file == pin.file) {
                pin = *known; // a mirror cannot swap the bytes behind a pin
            } else if (const auto digest = Digest::from_hex(string_at(record, "sha256"))) {
                pin.sha256 = *digest;
            } else { // old indexes give MD5 only
                Download wanted = m_sources.wanted(pin);
                wanted.sha256.reset();
                pin.sha256 = m_sources.downloader().fetch(wanted);
            }
            pins.push_back(std::move(pin));
        }
        std::sort(pins.begin(), pins.end(), [](const auto& a, const auto& b) { return a.name < b.name; });
        return pins;
    }

    Error conflict(const std::string& explanation) const {
        return {m_incomplete ? Exit::failure : Exit::usage,
                fmt::format("cannot resolve the conda packages for {}{}:{}", m_manifest.target.describe(),
                            m_incomplete ? ", without the channels that could not be read" : "",
                            indented(short_conda_conflict(
                                replace_all(explanation, url::from_path(m_folder / "channels") + "/", "")))),
                conda_conflict_hint(m_manifest, explanation)};
    }

private:
    std::string after_channels(const std::string& url) const {
        return std::string(after(url, std::string(path::name(m_folder.path())) + "/channels/"));
    }

    const Manifest& m_manifest;
    Sources& m_sources;
    const Cache& m_cache;
    fs::TempFolder m_folder;
    std::vector<LocalChannel> m_channels;
    bool m_incomplete = false;
    bool m_pretends_pip = false;
};

std::string explanation_in(const Json& answer) {
    Strings messages;
    for (const Json& entry : member_of(answer, "log_history")) {
        if (has({"error", "critical"}, string_at(entry, "level"))) {
            add_unique(messages, string_at(entry, "message"));
        }
    }
    std::erase(messages, "Could not solve for environment specs"); // it closes every explanation
    return join(messages.empty() ? strings_at(answer, "solver_problems") : messages, "\n");
}

} // namespace

std::vector<CondaPin> solve_conda(const Manifest& manifest, Sources& sources, const Cache& cache,
                                  std::vector<CondaPin> preferred) {
    CondaSolver solver(manifest, sources, cache);
    solver.read_channels();
    report::step("Resolving the conda packages for " + manifest.target.describe());
    const std::vector<CondaPin> old = preferred;
    const auto is_pip = [](const MatchSpec& request) { return request.name == "pip"; };
    const bool wants_pip =
        std::any_of(manifest.conda_packages.begin(), manifest.conda_packages.end(), is_pip);
    for (int round = 1;; ++round) {
        const Json answer = solver.run(preferred);
        if (answer["success"] == true) {
            return solver.pins_from(answer, old);
        }
        const std::string explanation = explanation_in(answer);
        const std::string flat = join(words(explanation), " ");
        const auto is_named = [&](const CondaPin& pin) { return contains(flat, "pin on " + pin.name + " "); };
        if (!wants_pip && contains(flat, " pip =* * does not exist") && solver.pretend_pip()) {
            continue;
        }
        if (preferred.empty()) {
            throw solver.conflict(explanation);
        }
        if (std::erase_if(preferred, is_named) == 0 || round >= max_rounds) {
            preferred.clear();
        }
    }
}

} // namespace envpack
