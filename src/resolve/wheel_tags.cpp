#include "resolve/wheel_tags.hpp"

#include <algorithm>

#include <fmt/core.h>

namespace envpack {
namespace {

int64_t minor_of(std::string_view version) {
    return static_cast<int64_t>(parse_number(before(after(version, "."), ".")).value_or(0));
}

/// "cp311-cp311" and the like, best first.
Strings interpreter_tags(const WheelTarget& target) {
    const int64_t minor = minor_of(target.python);
    const std::string own = fmt::format("cp3{}", minor);
    Strings tags{fmt::format("{0}-{0}{1}", own, target.free_threaded ? "t" : minor < 8 ? "m" : "")};
    for (int64_t older = minor; older >= 2; --older) {
        tags.push_back(fmt::format("cp3{}-abi3{}", older, target.free_threaded ? "t" : ""));
        if (older == minor) {
            tags.push_back(own + "-none");
        }
    }
    for (int64_t older = minor; older >= 0; --older) {
        tags.push_back(fmt::format("py3{}-none", older));
        if (older == minor) {
            tags.emplace_back("py3-none");
        }
    }
    return tags;
}

Strings platform_tags(const WheelTarget& target) {
    Strings tags;
    for (int64_t minor = minor_of(target.glibc); minor >= 5; --minor) {
        tags.push_back(fmt::format("manylinux_2_{}_x86_64", minor));
        if (minor == 17 || minor == 12 || minor == 5) {
            tags.push_back(fmt::format("manylinux{}_x86_64", minor == 17 ? 2014 : minor == 12 ? 2010 : 1));
        }
    }
    append(tags, {"linux_x86_64", "any"});
    return tags;
}

/// The size of `order` if it has none of `tags`.
int64_t best_place(const Strings& order, const Strings& tags) {
    return std::find_first_of(order.begin(), order.end(), tags.begin(), tags.end()) - order.begin();
}

} // namespace

std::optional<std::vector<int64_t>> WheelTarget::rank(std::string_view file_name) const {
    const Strings fields = split(lower(before(file_name, ".whl")), '-');
    if (!file_name.ends_with(".whl") || fields.size() < 5) {
        return std::nullopt;
    }
    Strings pairs;
    for (const auto& interpreter : split(fields.end()[-3], '.')) {
        for (const auto& abi : split(fields.end()[-2], '.')) {
            pairs.push_back(fmt::format("{}-{}", interpreter, abi));
        }
    }
    const Strings interpreters = interpreter_tags(*this);
    const Strings platforms = platform_tags(*this);
    const int64_t interpreter = best_place(interpreters, pairs);
    const int64_t platform = best_place(platforms, split(fields.back(), '.'));
    if (interpreter == std::ssize(interpreters) || platform == std::ssize(platforms)) {
        return std::nullopt;
    }
    const uint64_t build =
        fields.size() > 5
            ? parse_number(fields[2].substr(0, fields[2].find_first_not_of("0123456789"))).value_or(0) + 1
            : 0;
    return {{fields.back() == "any" ? 1 : 0, interpreter, platform, -static_cast<int64_t>(build)}};
}

std::string WheelTarget::uv_platform() const {
    const int64_t minor = minor_of(glibc);
    return fmt::format("x86_64-manylinux_2_{}", minor < 28   ? 17
                                                : minor < 31 ? 28
                                                             : std::min<int64_t>(minor, 40));
}

} // namespace envpack
