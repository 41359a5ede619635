#include "known/drivers.hpp"

#include "base/text.hpp"

#include <array>

#include <fmt/core.h>

namespace envpack {
namespace {

struct Release {
    std::string_view cuda;
    std::string_view branch; ///< of the driver that shipped with it
};

constexpr std::array<Release, 28> releases{{
    {"8.0", "367"},  {"9.0", "384"},  {"9.1", "390"},  {"9.2", "396"},  {"10.0", "410"}, {"10.1", "418"},
    {"10.2", "440"}, {"11.0", "450"}, {"11.1", "455"}, {"11.2", "460"}, {"11.3", "465"}, {"11.4", "470"},
    {"11.5", "495"}, {"11.6", "510"}, {"11.7", "515"}, {"11.8", "520"}, {"12.0", "525"}, {"12.1", "530"},
    {"12.2", "535"}, {"12.3", "545"}, {"12.4", "550"}, {"12.5", "555"}, {"12.6", "560"}, {"12.8", "570"},
    {"12.9", "575"}, {"13.0", "580"}, {"13.1", "590"}, {"13.2", "595"},
}};

} // namespace

std::string cuda_of_driver(std::string_view driver) {
    std::string_view cuda = "7.5";
    for (const Release& release : releases) {
        if (compare_versions(driver, release.branch) >= 0) {
            cuda = release.cuda;
        }
    }
    return std::string(cuda);
}

std::string oldest_driver_for(std::string_view cuda) {
    if (compare_versions(cuda, "11.1") >= 0 && compare_versions(cuda, "12") < 0) {
        return "450.80.02";
    }
    const std::string first =
        compare_versions(cuda, "11") >= 0 ? std::string(before(cuda, ".")) : major_minor(cuda);
    for (const Release& release : releases) {
        if (compare_versions(release.cuda, first) >= 0) {
            return std::string(release.branch);
        }
    }
    return "999";
}

std::string cuda_of_ptx(std::string_view isa) {
    for (const auto& [version, cuda] : {std::pair("6.3", "10.0"),
                                        {"6.4", "10.1"},
                                        {"6.5", "10.2"},
                                        {"8.6", "12.7"},
                                        {"8.7", "12.8"},
                                        {"8.8", "12.9"}}) {
        if (isa == version) {
            return cuda;
        }
    }
    const uint64_t major = parse_number(before(isa, ".")).value_or(0);
    return major < 7 ? "9.0" : fmt::format("{}.{}", major + 4, after(isa, "."));
}

bool has_dropped(std::string_view cuda, std::string_view capability) {
    const auto dropped = [&](const char* from, const char* below) {
        return compare_versions(cuda, from) >= 0 && compare_versions(capability, below) < 0;
    };
    return dropped("11", "3.5") || dropped("12", "5.0") || dropped("13", "7.5");
}

std::string cuda_range_for(std::string_view capability) {
    for (const auto& [from, range] : {std::pair("10.0", "12.8 or later"),
                                      {"9.0", "11.8 or later"},
                                      {"8.0", "11.0 or later"},
                                      {"7.5", "10.0 or later"},
                                      {"5.0", "12.9 or older"},
                                      {"3.5", "11.8 or older"}}) {
        if (compare_versions(capability, from) >= 0) {
            return std::string("CUDA ") + range;
        }
    }
    return "CUDA 10.2 or older";
}

} // namespace envpack
