#include "pack/left_out_edits.hpp"

#include "activate/conda_hooks.hpp"
#include "base/report.hpp"
#include "platform/platform.hpp"
#include "prefix/installation.hpp"
#include "prefix/prefix_files.hpp"

namespace envpack {

void warn_of_left_out_edits(const std::string& root) {
    if (!state_if_installed(root)) {
        return;
    }
    Workers workers(1);
    const Layout& layout = native_layout();
    Strings paths{std::string(sh_activation), std::string(fish_activation), std::string(csh_activation)};
    append(paths, contents_of(root, layout.library_links).files);
    for (const std::string_view folder : {activate_hooks_folder, deactivate_hooks_folder}) {
        for (const auto& path : contents_of(root, std::string(folder)).files) {
            if (is_conda_hook(path)) {
                paths.push_back(path);
            }
        }
    }
    for (const auto& path : users_files(Installation(root, workers), paths, Look::at_content, workers)) {
        std::string hint = fmt::format("move them to a script of your own in {}", activate_hooks_folder);
        if (path::within(path, layout.library_links)) {
            hint = fmt::format("move the file to {}/", layout.libraries);
        }
        report::warn(fmt::format("your changes to {} are left out, since envpack makes that anew", path),
                     hint);
    }
}

} // namespace envpack
