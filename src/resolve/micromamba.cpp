#include "resolve/micromamba.hpp"

#include "base/json.hpp"
#include "base/path.hpp"
#include "fetch/url.hpp"
#include "resolve/explanation.hpp"
#include "resolve/repodata_files.hpp"
#include "resolve/solver.hpp"

#include <algorithm>

namespace envpack {
namespace {

/// Stands for the CUDA of a driver that is new enough for anything.
constexpr std::string_view any_cuda = "99.0";
/// Starts the name of each pretended channel's folder.
constexpr std::string_view pretended_mark = "pretended-";

/// The kernel that RHEL ships with that glibc.
std::string_view kernel_for(std::string_view glibc) {
    return compare_versions(glibc, "2.28") < 0 ? "3.10" : "4.18";
}

/// Makes conda's virtual packages describe the target instead of this machine.
void override_virtual_packages(Variables& environment, const Target& target, const std::string& cuda) {
    if (target.platform().is_windows()) {
        environment["CONDA_OVERRIDE_WIN"] = "10";
    } else {
        environment["CONDA_OVERRIDE_GLIBC"] = target.glibc;
        environment["CONDA_OVERRIDE_LINUX"] = kernel_for(target.glibc);
    }
    environment["CONDA_OVERRIDE_CUDA"] = cuda.empty() ? any_cuda : cuda;
    environment["CONDA_OVERRIDE_ARCHSPEC"] = target.cpu_level();
}

std::string explanation_in(const Json& answer) {
    Strings messages;
    for (const Json& entry : member_of(answer, "log_history")) {
        if (has({"error", "critical"}, string_at(entry, "level"))) {
            add_unique(messages, string_at(entry, "message"));
        }
    }
    std::erase(messages, "Could not solve for environment specs"); // it closes every explanation
    if (messages.empty()) {
        messages = strings_at(answer, "solver_problems");
    }
    return join(messages, "\n");
}

/// All of a pin but its hash. `lead` comes before ALIAS/SUBDIR/FILE in the URL of a copy's package.
CondaPin read_conda_record(const Json& record, const std::string& lead, const LocalChannels& channels,
                           const Sources& sources) {
    const std::string location = string_at(record, "url");
    const bool is_elsewhere = url::is_remote(location); // its index has a `base_url` (CEP 15)
    const std::string of_channel = string_at(record, "channel");
    const std::string_view from_alias = after(location, lead);
    const LocalChannel* channel =
        channels.find_by_alias(is_elsewhere ? path::name(of_channel) : before(from_alias, "/"));
    if (channel == nullptr) {
        throw Error(Exit::failure, fmt::format("cannot tell which channel has {}", location));
    }
    CondaPin pin;
    pin.name = string_at(record, "name");
    pin.version = string_at(record, "version");
    pin.file = string_at(record, "fn");
    pin.size = record.value("size", uint64_t{0});
    pin.build = string_at(record, "build");
    pin.channel = channel->name;
    pin.subdir =
        is_elsewhere ? string_at(record, "subdir") : std::string(before(after(from_alias, "/"), "/"));
    pin.depends = strings_at(record, "depends");
    pin.constrains = strings_at(record, "constrains");
    pin.url = sources.hint_for(is_elsewhere ? location : conda_package_url(channel->mirror, pin));
    return pin;
}

CondaPin with_hash(CondaPin pin, const Json& record, const std::vector<CondaPin>& old_pins,
                   Sources& sources) {
    const CondaPin* old_pin = find_pin(old_pins, pin.name);
    if (old_pin != nullptr && old_pin->file == pin.file) {
        return *old_pin;
    }
    const std::optional<Digest> listed = Digest::from_hex(string_at(record, "sha256"));
    if (listed) {
        pin.sha256 = *listed;
    } else { // old indexes give only an MD5
        Download download = sources.download_for(pin);
        download.sha256.reset();
        pin.sha256 = sources.downloader().fetch(download);
    }
    return pin;
}

} // namespace

Micromamba::Micromamba(const Manifest& manifest, Sources& sources, const Cache& cache,
                       UseChannels use_channels)
    : m_manifest(manifest), m_sources(sources), m_folder(cache.folder("tmp")) {
    if (use_channels == UseChannels::yes) {
        m_channels = copy_channels(sources, cache, manifest, channels_folder());
    }
}

std::string Micromamba::url_of(const LocalChannel& channel) const {
    return url::from_path(path::join(channels_folder(), channel.alias));
}

std::string Micromamba::pretended_channel(const std::vector<StandIn>& packages) {
    Json records = Json::object();
    for (const StandIn& package : packages) {
        records[fmt::format("{}-{}-{}.tar.bz2", package.name, package.version, package.build)] = {
            {"name", package.name}, {"version", package.version}, {"build", package.build},
            {"build_number", 0},    {"depends", package.depends}, {"constrains", package.constrains},
        };
    }
    ++m_pretended_channels;
    const std::string folder = m_folder / fmt::format("{}{}", pretended_mark, m_pretended_channels);
    write_file(path::join(folder, "noarch/repodata.json"), dump_json({{"packages", records}}));
    return url::from_path(folder);
}

std::string Micromamba::argument_for(const MatchSpec& spec, std::map<std::string, Strings>& groups) const {
    if (spec.channel.empty()) {
        return spec.spec();
    }
    if (const LocalChannel* channel = m_channels.find_by_name(spec.channel)) {
        return channel->alias + "::" + spec.spec();
    }
    const std::string group = fmt::format("{}-{}", percent_encode(spec.channel, "-_."), "channels");
    for (const LocalChannel& channel : m_channels.copies) {
        if (has(channel.groups, spec.channel)) {
            add_unique(groups[group], url_of(channel));
        }
    }
    if (!groups.contains(group)) {
        throw Error(
            Exit::failure,
            fmt::format("cannot take {} from {}: that channel could not be read", spec.name, spec.channel),
            fmt::format("{}: give it a mirror in .condarc, or leave out \"{}::\"", spec.origin,
                        spec.channel));
    }
    return group + "::" + spec.spec();
}

Command Micromamba::dry_run_command(const CondaQuestion& question) {
    const std::string settings_file = m_folder / "settings.yaml";
    Strings arguments{"create", "--yes", "--dry-run", "--json", "--rc-file", settings_file};
    append(arguments, {"--root-prefix", m_folder / "root", "--prefix", m_folder / "prefix"});
    append(arguments, {"--platform", m_manifest.target.subdir});
    append(arguments, {"--ssl-verify", "<false>"}); // it reads only local files, yet would want a CA bundle
    append(arguments, {"--override-channels", "--channel-alias", url::from_path(channels_folder())});
    Strings pins = question.pins;
    if (!question.stand_ins.empty()) {
        append(arguments, {"--channel", pretended_channel(question.stand_ins)});
    }
    for (const StandIn& package : question.stand_ins) {
        pins.push_back(fmt::format("{} =={} {}", package.name, package.version, package.build));
    }
    for (const LocalChannel& channel : m_channels.copies) {
        append(arguments, {"--channel", url_of(channel)});
    }
    if (m_pretends_pip) {
        append(arguments, {"--channel", pretended_channel({{.name = "pip", .version = "0"}})});
    }
    std::map<std::string, Strings> groups;
    for (const MatchSpec& spec : question.specs) {
        arguments.push_back(argument_for(spec, groups));
    }
    const Json settings{{"channel_priority", m_sources.channel_priority},
                        {"pinned_packages", pins},
                        {"custom_multichannels", groups}};
    replace_file(settings_file, dump_json(settings)); // JSON is YAML too

    Command command = solver_command("micromamba", arguments);
    command.environment["HOME"] = m_folder.path();
    override_virtual_packages(command.environment, m_manifest.target, question.cuda);
    return command;
}

CondaAnswer Micromamba::solve(const CondaQuestion& question, const std::vector<CondaPin>& old_pins) {
    const ProcessResult outcome = run_process(dry_run_command(question));
    if (!trim(outcome.out).starts_with('{')) {
        throw Error(Exit::failure, "cannot resolve the conda packages: micromamba " + outcome.summary());
    }
    const Json answer = parse_json(outcome.out, "micromamba's answer", Exit::failure);
    if (!outcome.ok()) {
        const std::string explanation = explanation_in(answer);
        const bool asks_for_pip = std::ranges::count(question.specs, "pip", &MatchSpec::name) > 0;
        if (contains(on_one_line(explanation), " pip =* * does not exist") && !asks_for_pip &&
            !m_pretends_pip) {
            m_pretends_pip = true;
            return solve(question, old_pins);
        }
        return {.explanation = replace_all(explanation, url::from_path(channels_folder()) + "/", "")};
    }

    const std::string own_folder = fmt::format("{}/", path::name(m_folder.path()));
    std::vector<CondaPin> pins;
    for (const Json& record : member_of(member_of(answer, "actions"), "LINK")) {
        if (!after(string_at(record, "url"), own_folder).starts_with(pretended_mark)) {
            const CondaPin pin = read_conda_record(record, own_folder + "channels/", m_channels, m_sources);
            pins.push_back(with_hash(pin, record, old_pins, m_sources));
        }
    }
    std::sort(pins.begin(), pins.end(), pin_name_less);
    return {.solution = std::move(pins)};
}

std::vector<std::pair<std::string, Strings>> Micromamba::versions_by_channel(const std::string& name) const {
    std::vector<std::pair<std::string, Strings>> channels;
    for (const LocalChannel& channel : m_channels.copies) {
        Strings versions;
        for (const auto& file : channel.index_files) {
            append(versions, versions_in_repodata(file, {name}).front());
        }
        channels.emplace_back(channel.name, versions);
    }
    return channels;
}

std::vector<Strings> Micromamba::versions_of(const Strings& names) const {
    std::vector<Strings> versions(names.size());
    for (const LocalChannel& channel : m_channels.copies) {
        const std::vector<Strings> of_earlier_channels = versions;
        for (const auto& file : channel.index_files) {
            const std::vector<Strings> found = versions_in_repodata(file, names);
            for (size_t i = 0; i < names.size(); ++i) {
                if (of_earlier_channels[i].empty()) {
                    append(versions[i], found[i]);
                }
            }
        }
    }
    return versions;
}

} // namespace envpack
