#pragma once

#include "check/self_check.hpp"

namespace envpack {

constexpr std::string_view state_file = ".envpack/state.json";
/// The bundle's head: its index, seal and file tables.
constexpr std::string_view head_file = ".envpack/index.tar.zst";

/// `.envpack/state.json`: what was installed, and for which path. It is written last.
struct State {
    std::string name;
    Digest bundle_id;
    std::string prefix;
    std::string python; ///< relative to the prefix; empty if there is none
    Variables variables;
    Checks checks;
    /// The files that install made itself, which no layer holds.
    std::map<std::string, Digest> derived = {};

    Activation activation() const { return make_activation(prefix, name, variables); }
    Subject subject() const;
};

std::string encode_state(const State& state);
/// Nothing if `root` has no state file.
std::optional<State> read_state(const std::string& root);

/// The environment at `prefix`, whether or not envpack installed it. Refuses one that is unfinished or moved.
Subject open_environment(const std::string& prefix);

} // namespace envpack
