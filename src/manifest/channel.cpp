#include "manifest/channel.hpp"

#include "base/fs.hpp"
#include "base/path.hpp"
#include "fetch/url.hpp"

#include <algorithm>

namespace envpack {
namespace {

/// People copy the address of the page that they were looking at.
std::string without_subdir(std::string_view text) {
    text = text.substr(0, text.find_last_not_of('/') + 1);
    const bool subdir =
        contains(text, "/") && has({"linux-64", "noarch", "win-64", "osx-64"}, path::name(text));
    return std::string(subdir ? path::parent(text) : text);
}

} // namespace

std::string channel_name(std::string_view location) {
    const std::string plain = without_credentials(without_subdir(location));
    const std::string_view parent = path::parent(plain);
    return path::name(parent) == "label" // "nvidia/label/main" is not "main"
               ? fmt::format("{}/label/{}", path::name(path::parent(parent)), path::name(plain))
               : url::file_name(plain);
}

std::string add_channel(std::vector<MirrorList>& channels, std::string_view text, const std::string& folder) {
    const std::string plain = without_subdir(text);
    const auto has_subdir = [&](const char* subdir) {
        return fs::is_folder(path::join(path::join(folder, plain), subdir));
    };
    const bool is_name = !contains(plain, ":") && plain.find_first_of("./~$") != 0 && !has_subdir("noarch") &&
                         !has_subdir("linux-64");
    const std::string location = is_name ? "" : url::locate(plain, folder);
    std::string name = is_name ? plain : channel_name(location);
    name = has({"conda-forge", "defaults"}, lower(name)) ? lower(name) : name;
    const bool local = !is_name && !url::is_remote(location);
    auto same = std::find_if(channels.begin(), channels.end(), [&](const MirrorList& channel) {
        return local ? has(channel.mirrors, location)
                     : channel.name == name; // two folders of one name may differ
    });
    if (same == channels.end()) {
        same = channels.insert(same, {name, {}});
    }
    if (!is_name) {
        add_unique(same->mirrors, location);
    }
    return name;
}

} // namespace envpack
