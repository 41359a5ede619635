#include "known/system_libraries.hpp"

#include "base/text.hpp"

#include <array>

namespace envpack {
namespace {

struct Distribution {
    std::string_view glibc;
    std::string_view glibcxx;
};

/// Oldest first. A row stands for every glibc up to the next row's.
constexpr auto distributions = std::to_array<Distribution>({
    {.glibc = "2.17", .glibcxx = "3.4.19"}, // CentOS 7
    {.glibc = "2.27", .glibcxx = "3.4.25"}, // Ubuntu 18.04 and RHEL 8
    {.glibc = "2.31", .glibcxx = "3.4.28"}, // Ubuntu 20.04
    {.glibc = "2.34", .glibcxx = "3.4.29"}, // RHEL 9
    {.glibc = "2.35", .glibcxx = "3.4.30"}, // Ubuntu 22.04
});

} // namespace

bool allows_executable_stack(std::string_view tunables) {
    return contains(tunables, "execstack=2");
}

std::string_view glibc_of_symbol_version(std::string_view name) {
    if (name == "GLIBC_ABI_DT_RELR") {
        return "2.36";
    }
    if (name.starts_with("GLIBC_2")) {
        return after(name, "_");
    }
    return {};
}

bool is_libstdcxx(std::string_view name) {
    return name.starts_with("libstdc++");
}

std::string_view usual_glibcxx(std::string_view glibc) {
    std::string_view glibcxx = distributions.front().glibcxx;
    for (const Distribution& distribution : distributions) {
        if (compare_versions(glibc, distribution.glibc) >= 0) {
            glibcxx = distribution.glibcxx;
        }
    }
    return glibcxx;
}

bool is_on_every_server(std::string_view name) {
    return has({"libgcc_s.so.1", "libstdc++.so.6", "libz.so.1", "libcrypt.so.1", "libnsl.so.1"}, name);
}

} // namespace envpack
