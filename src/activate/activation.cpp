#include "activate/activation.hpp"

#include "base/path.hpp"
#include "base/text.hpp"
#include "known/cuda_toolkit.hpp"
#include "platform/platform.hpp"

namespace envpack {
namespace {

/// The folders that `value` gives for the search path `name`, and then the environment's own.
std::string extended_search_path(std::string_view name, std::string_view value,
                                 const std::string& own_folders, std::string_view separator) {
    Strings folders = words(value, separator);
    // People write "/opt/x:$PATH" by habit; the inherited value follows anyway.
    std::erase_if(folders, [&](const auto& folder) { return trim(folder, "${}%") == name; });
    add_unique(folders, own_folders);
    return join(folders, separator);
}

} // namespace

Activation make_activation(const std::string& prefix, const std::string& name, const Variables& variables,
                           const Layout& layout) {
    const std::string place = path::to_native(prefix);
    Strings programs;
    for (const auto& folder : layout.search_path) {
        programs.push_back(path::to_native(path::join(prefix, folder)));
    }
    Activation activation{
        .prefix = prefix,
        .prepend = {{"PATH", join(programs, layout.separator())}},
        .set = {{"CONDA_PREFIX", place}, {"CONDA_DEFAULT_ENV", name}, {"PYTHONNOUSERSITE", "1"}},
        .separator = std::string(layout.separator()),
    };
    if (!layout.is_windows) {
        activation.prepend["LD_LIBRARY_PATH"] = path::join(prefix, layout.library_links);
    }
    for (const auto& [given_name, pattern] : variables) {
        const std::string key = layout.is_windows ? upper(given_name) : given_name;
        std::string value = replace_all(pattern, "{prefix}", place);
        if (activation.prepend.contains(key)) {
            std::string& search_path = activation.prepend.at(key);
            search_path = extended_search_path(key, value, search_path, activation.separator);
        } else if (is_variable_name(key)) {
            activation.set[key] = std::move(value);
        }
    }
    return activation;
}

void add_cuda_toolkit(Activation& activation, const std::string& home) {
    const std::string programs = path::join(home, path::parent(cuda_toolkit::compiler));
    std::string& search_path = activation.prepend.at("PATH");
    search_path = extended_search_path("PATH", search_path, programs, activation.separator);
    const std::string name(cuda_toolkit::home_variable);
    if (!activation.set.contains(name)) {
        activation.defaults[name] = home;
    }
}

bool is_variable_name(std::string_view name) {
    if (name.empty()) {
        return false;
    }
    const bool starts_with_digit = name[0] >= '0' && name[0] <= '9';
    const bool has_only_word_letters = percent_encode(name, "_") == name;
    return !starts_with_digit && has_only_word_letters;
}

} // namespace envpack
