#include "install/state.hpp"

#include "base/file.hpp"
#include "base/fs.hpp"
#include "base/json.hpp"
#include "base/path.hpp"

namespace envpack {
namespace {

constexpr int state_format = 1;

} // namespace

Subject State::subject() const {
    return {activation(), python.empty() ? "" : path::join(prefix, python), checks};
}

std::string encode_state(const State& state) {
    Json derived = Json::object();
    for (const auto& [path, digest] : state.derived) {
        derived[escape_bytes(path)] = digest;
    }
    const Json json{{"format", state_format},
                    {"name", state.name},
                    {"bundle_id", state.bundle_id},
                    {"prefix", state.prefix},
                    {"python", state.python},
                    {"env", state.variables},
                    {"check", {{"imports", state.checks.imports}, {"commands", state.checks.commands}}},
                    {"derived", derived}};
    return dump_json(json, 1) + "\n";
}

std::optional<State> read_state(const std::string& root) {
    const std::string file = path::join(root, state_file);
    if (fs::status(file).kind == fs::Kind::absent) {
        return std::nullopt;
    }
    return read_json(read_file(file), file, Exit::damaged, [&](const Json& json) {
        if (json.at("format") != state_format) {
            throw Error(Exit::failure, fmt::format("cannot read {}: a later envpack wrote it", file),
                        fmt::format("use {}/.envpack/envpack-offline", root));
        }
        const Json& check = json.at("check");
        State state{json.at("name"),   json.at("bundle_id"),
                    json.at("prefix"), json.at("python"),
                    json.at("env"),    {strings_at(check, "imports"), strings_at(check, "commands")}};
        for (const auto& item : json.at("derived").items()) {
            state.derived[percent_decode(item.key())] = item.value();
        }
        return state;
    });
}

Subject open_environment(const std::string& prefix) {
    const auto refuse = [&](Exit code, std::string_view cause, std::string hint) {
        return Error(code, fmt::format("cannot use the environment {}: {}", prefix, cause), std::move(hint));
    };
    const auto has_path = [&](std::string_view name) { return fs::exists(path::join(prefix, name)); };
    const auto state = read_state(prefix);
    if (has_path(journal_file) || (!state && has_path(".envpack/lock"))) {
        throw refuse(Exit::failure, "its install did not finish", "run the same `envpack install` again");
    }
    if (state) {
        if (fs::real_path(state->prefix) != fs::real_path(prefix)) {
            throw refuse(Exit::failure,
                         fmt::format("it was installed for {}, and then moved or copied", state->prefix),
                         "move it back, or install the bundle again at the new place");
        }
        return state->subject();
    }
    if (!has_path("bin/python") && !has_path("conda-meta")) {
        throw refuse(Exit::usage,
                     fs::is_folder(prefix) ? "it has neither bin/python nor conda-meta"
                                           : "there is no such folder",
                     "give --prefix the folder that the bundle was installed in");
    }
    return {make_activation(prefix, std::string(path::name(prefix)), {}),
            has_path("bin/python") ? path::join(prefix, "bin/python") : "",
            {}};
}

} // namespace envpack
