#include "resolve/wheel_tags.hpp"

#include <algorithm>

#include <fmt/core.h>

namespace envpack {
namespace {

// Minor versions of Python 3.
constexpr int64_t first_python_with_abi3 = 2;
constexpr int64_t first_python_without_m_flag = 8;

// Minor versions of glibc 2.
constexpr int64_t manylinux1_glibc = 5;
constexpr int64_t manylinux2010_glibc = 12;
constexpr int64_t manylinux2014_glibc = 17;

/// NAME-VERSION[-BUILD]-PYTHON-ABI-PLATFORM.whl, where each of the last three may be several tags.
struct WheelName {
    std::optional<uint64_t> build_number;
    Strings interpreters; ///< each of its Python tags with each of its ABI tags, as "cp311-abi3"
    Strings platforms;
};

std::optional<WheelName> parse_wheel_name(std::string_view file_name) {
    constexpr size_t fields_without_build = 5;
    const Strings fields = split(lower(before(file_name, ".whl")), '-');
    if (!file_name.ends_with(".whl") || fields.size() < fields_without_build) {
        return std::nullopt;
    }
    const Strings pythons = split(fields[fields.size() - 3], '.');
    const Strings abis = split(fields[fields.size() - 2], '.');
    WheelName wheel{.platforms = split(fields.back(), '.')};
    for (const auto& python : pythons) {
        for (const auto& abi : abis) {
            wheel.interpreters.push_back(fmt::format("{}-{}", python, abi));
        }
    }
    if (fields.size() > fields_without_build) {
        const std::string& build = fields[2];
        const std::string digits = build.substr(0, build.find_first_not_of("0123456789"));
        wheel.build_number = parse_number(digits).value_or(0);
    }
    return wheel;
}

/// "3.11.9" gives 11.
int64_t minor_of(std::string_view version) {
    const std::string_view after_major = after(version, ".");
    const std::string_view minor = before(after_major, ".");
    return static_cast<int64_t>(parse_number(minor).value_or(0));
}

/// What ends the tag of the Python's own ABI, as in "cp313t" and "cp37m".
std::string_view abi_flags(const WheelTarget& target) {
    if (target.free_threaded) {
        return "t";
    }
    return minor_of(target.python) < first_python_without_m_flag ? "m" : "";
}

/// "cp311-cp311" and the like, best first.
Strings interpreter_tags(const WheelTarget& target) {
    const int64_t own_minor = minor_of(target.python);
    const std::string_view stable_abi = target.free_threaded ? "abi3t" : "abi3";
    Strings tags{fmt::format("cp3{0}-cp3{0}{1}", own_minor, abi_flags(target))};
    for (int64_t minor = own_minor; minor >= first_python_with_abi3; --minor) {
        tags.push_back(fmt::format("cp3{}-{}", minor, stable_abi));
        if (minor == own_minor) {
            tags.push_back(fmt::format("cp3{}-none", minor));
        }
    }
    for (int64_t minor = own_minor; minor >= 0; --minor) {
        tags.push_back(fmt::format("py3{}-none", minor));
        if (minor == own_minor) {
            tags.emplace_back("py3-none");
        }
    }
    return tags;
}

/// The name that manylinux_2_MINOR had before PEP 600. Empty if it had none.
std::string_view legacy_manylinux(int64_t glibc_minor) {
    switch (glibc_minor) {
    case manylinux1_glibc:
        return "manylinux1";
    case manylinux2010_glibc:
        return "manylinux2010";
    case manylinux2014_glibc:
        return "manylinux2014";
    default:
        return {};
    }
}

/// Best first.
Strings platform_tags(const WheelTarget& target) {
    if (!target.platform->wheel_tag.empty()) {
        return {target.platform->wheel_tag, "any"};
    }
    Strings tags;
    for (int64_t minor = minor_of(target.glibc); minor >= manylinux1_glibc; --minor) {
        tags.push_back(fmt::format("manylinux_2_{}_{}", minor, target.platform->machine));
        const std::string_view legacy = legacy_manylinux(minor);
        if (!legacy.empty()) {
            tags.push_back(fmt::format("{}_{}", legacy, target.platform->machine));
        }
    }
    tags.push_back("linux_" + target.platform->machine);
    tags.emplace_back("any");
    return tags;
}

/// The first place in `best_first` that has one of `tags`.
std::optional<size_t> best_place(const Strings& best_first, const Strings& tags) {
    const auto found = std::ranges::find_first_of(best_first, tags);
    if (found == best_first.end()) {
        return std::nullopt;
    }
    return found - best_first.begin();
}

/// uv has a platform for glibc 2.17, for 2.28, and for each version from 2.31 to 2.40.
int64_t glibc_known_to_uv(int64_t minor) {
    if (minor <= 17) {
        return 17;
    }
    if (minor <= 28) {
        return 28;
    }
    return std::clamp<int64_t>(minor, 31, 40);
}

} // namespace

std::optional<WheelRank> WheelTarget::rank(std::string_view file_name) const {
    const std::optional<WheelName> wheel = parse_wheel_name(file_name);
    if (!wheel) {
        return std::nullopt;
    }
    const std::optional<size_t> interpreter = best_place(interpreter_tags(*this), wheel->interpreters);
    const std::optional<size_t> platform = best_place(platform_tags(*this), wheel->platforms);
    if (!interpreter || !platform) {
        return std::nullopt;
    }
    const uint64_t build = wheel->build_number ? *wheel->build_number + 1 : 0;
    return WheelRank{.for_any_platform = wheel->platforms == Strings{"any"},
                     .interpreter = *interpreter,
                     .platform = *platform,
                     .negated_build = -static_cast<int64_t>(build)};
}

std::string WheelTarget::newer_glibc_for(std::string_view file_name) const {
    WheelTarget newer = *this;
    newer.glibc = fmt::format("2.{}", before(after(file_name, "manylinux_2_"), "_"));
    const bool is_newer = minor_of(newer.glibc) > minor_of(glibc) && minor_of(newer.glibc) < 100;
    return is_newer && !rank(file_name) && newer.rank(file_name) ? newer.glibc : "";
}

std::string WheelTarget::uv_platform() const {
    if (!platform->uv_name.empty()) {
        return platform->uv_name;
    }
    return fmt::format("{}-manylinux_2_{}", platform->machine, glibc_known_to_uv(minor_of(glibc)));
}

std::string WheelTarget::system() const {
    if (platform->is_windows()) {
        return platform->subdir;
    }
    return platform == &platforms().front() ? "glibc " + glibc
                                            : fmt::format("{} with glibc {}", platform->subdir, glibc);
}

} // namespace envpack
