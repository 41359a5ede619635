#include "compose/target_files.hpp"

#include "base/error.hpp"
#include "base/fs.hpp"
#include "base/path.hpp"
#include "resolve/solver.hpp"

namespace envpack {
namespace {

std::string beside_this_program(std::string_view name) {
    return path::join(path::parent(fs::own_program()), name);
}

} // namespace

std::optional<std::string> find_target_file(const Platform& platform, std::string_view name) {
    const std::string below = fmt::format("targets/{}/{}", platform.subdir, name);
    for (const auto& file : {beside_this_program(below), in_own_installation("libexec/envpack/" + below)}) {
        if (fs::exists(file)) {
            return file;
        }
    }
    return std::nullopt;
}

std::string require_target_file(const Platform& platform, std::string_view name) {
    const std::optional<std::string> file = find_target_file(platform, name);
    if (!file) {
        throw Error(
            Exit::failure,
            fmt::format("cannot build for {}: this envpack has no {} for it", platform.subdir, name),
            fmt::format(
                "in envpack's source, run: scripts/targets {}\nor use a release, which has every platform's",
                path::parent(fs::own_program())));
    }
    return *file;
}

std::string require_offline_program(const Platform& platform) {
    if (&platform != &native_platform()) {
        return require_target_file(platform, platform.installer);
    }
    std::string file = beside_this_program(platform.installer);
    if (!fs::exists(file)) {
        throw Error(Exit::failure,
                    fmt::format("cannot read {}, which every bundle carries: there is no such file", file),
                    "keep envpack and envpack-offline in one folder");
    }
    return file;
}

} // namespace envpack
