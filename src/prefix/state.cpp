#include "prefix/state.hpp"

#include "base/file.hpp"
#include "base/fs.hpp"
#include "base/json.hpp"
#include "base/path.hpp"
#include "bundle/damage.hpp"
#include "bundle/plan.hpp"
#include "patchers/quote.hpp"
#include "prefix/origin.hpp"

namespace envpack {
namespace {

constexpr int state_format = 1;

Error unusable(const std::string& prefix, Exit code, std::string_view cause, std::string hint) {
    return {code, fmt::format("cannot use the environment {}: {}", prefix, cause), std::move(hint)};
}

Error moved(const std::string& prefix, const std::string& from) {
    return unusable(prefix, Exit::failure, fmt::format("it was made for {}, and then moved or copied", from),
                    "repair it with: envpack relocate --prefix " + quote_sh_if_needed(prefix));
}

} // namespace

Environment PrefixState::environment() const {
    return {activation(), python.empty() ? "" : path::join(prefix, python), checks};
}

std::string encode_state(const PrefixState& state) {
    Json derived = Json::object();
    for (const auto& [path, digest] : state.derived) {
        derived[escape_bytes(path)] = digest;
    }
    Json scripted = Json::object();
    for (const auto& [path, print] : state.scripted) {
        scripted[escape_bytes(path)] = escape_bytes(print);
    }
    const Json json{{"format", state_format},
                    {"name", state.name},
                    {"bundle_id", state.bundle_id},
                    {"prefix", state.prefix},
                    {"python", state.python},
                    {"env", state.variables},
                    {"check", {{"imports", state.checks.imports}, {"commands", state.checks.commands}}},
                    {"derived", derived},
                    {"scripted", scripted},
                    {"trusted", state.trusted}};
    return dump_json(json, 1) + "\n";
}

std::optional<PrefixState> read_state(const std::string& root) {
    const std::string file = path::join(root, state_file);
    if (!fs::is_present(file)) {
        return std::nullopt;
    }
    return read_json(read_file(file), file, Exit::damaged, [&](const Json& json) {
        if (json.at("format") != state_format) {
            throw Error(Exit::failure, fmt::format("cannot read {}: a later envpack wrote it", file),
                        fmt::format("use {}/.envpack/envpack-offline", root));
        }
        const Json& check = json.at("check");
        PrefixState state{json.at("name"),   json.at("bundle_id"),
                          json.at("prefix"), json.at("python"),
                          json.at("env"),    {strings_at(check, "imports"), strings_at(check, "commands")}};
        for (const auto& item : json.at("derived").items()) {
            state.derived[percent_decode(item.key())] = item.value();
        }
        for (const auto& item : json.at("scripted").items()) {
            state.scripted[percent_decode(item.key())] = percent_decode(item.value().get<std::string>());
        }
        state.trusted = strings_at(json, "trusted");
        return state;
    });
}

void remember_keys(const std::string& root, const Strings& keys, Sync sync) {
    if (auto state = read_state(root); state && state->trusted != keys) {
        state->trusted = keys;
        replace_file(path::join(root, state_file), encode_state(*state), sync);
    }
}

std::string fingerprint(const std::string& file) {
    const fs::Kind kind = fs::status(file).kind;
    if (kind == fs::Kind::file || kind == fs::Kind::link) {
        return kind == fs::Kind::file ? sha256_of_file(file).hex() : "-> " + fs::read_link(file);
    }
    return kind == fs::Kind::absent ? "" : "?";
}

void refuse_unfinished(const std::string& root) {
    if (fs::is_present(path::join(root, journal_file))) {
        throw unusable(root, Exit::failure, "its install, update or relocation did not finish",
                       "run that command again");
    }
}

void require_install(const std::string& root) {
    if (!fs::is_folder(path::join(root, state_folder))) {
        throw unusable(root, Exit::usage,
                       fs::is_folder(root) ? "envpack did not install it" : "there is no such folder",
                       "give --prefix a folder that `envpack install` has filled");
    }
}

PrefixState finished_state(const std::string& root) {
    refuse_unfinished(root);
    if (auto state = read_state(root)) {
        return std::move(*state);
    }
    require_install(root);
    throw LocatedDamage(unusable(root, Exit::damaged, fmt::format("its {} is missing", state_file),
                                 "install the bundle again"));
}

bool is_at_home(const PrefixState& state, const std::string& prefix) {
    return state.prefix == prefix ||
           (fs::exists(state.prefix) && fs::real_path(state.prefix) == fs::real_path(prefix));
}

void refuse_moved(const PrefixState& state, const std::string& prefix) {
    if (!is_at_home(state, prefix)) {
        throw moved(prefix, state.prefix);
    }
}

PrefixState open_install(const std::string& prefix) {
    PrefixState state = finished_state(prefix);
    refuse_moved(state, prefix);
    return state;
}

Environment open_environment(const std::string& prefix) {
    const auto has_path = [&](std::string_view name) { return fs::exists(path::join(prefix, name)); };
    const auto state = read_state(prefix);
    refuse_unfinished(prefix);
    if (state) {
        refuse_moved(*state, prefix);
        return state->environment();
    }
    if (!has_path("bin/python") && !has_path("conda-meta")) {
        throw unusable(prefix, Exit::usage,
                       fs::is_folder(prefix) ? "it has neither bin/python nor conda-meta"
                                             : "there is no such folder",
                       "give --prefix the folder that the bundle was installed in");
    }
    if (const Strings former =
            has_path("conda-meta") || has_path("pyvenv.cfg") ? former_prefixes(prefix) : Strings();
        !former.empty()) {
        throw moved(prefix, former[0]);
    }
    return {make_activation(prefix, std::string(path::name(prefix)), {}, native_layout()),
            has_path("bin/python") ? path::join(prefix, "bin/python") : "",
            {}};
}

} // namespace envpack
