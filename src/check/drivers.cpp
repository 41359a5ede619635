#include "check/drivers.hpp"

#include "base/text.hpp"

#include <array>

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

} // namespace envpack
