#include "selfcheck/home_check.hpp"

#include "activate/home_links.hpp"
#include "activate/own_command.hpp"
#include "base/process.hpp"

#include <fmt/core.h>

namespace envpack {

HomeCheck::HomeCheck(Environment environment) : m_environment(std::move(environment)) {
    if (native_platform().is_windows()) { // `link-home` is not ported
        return;
    }
    Activation& activation = m_environment.activation;
    const HomeLinks links = survey_home(activation.prefix, variable("HOME"));
    if (links.missing.empty()) {
        if (const size_t count = links.linked.size() + links.taken.size(); count != 0) {
            m_result = {
                .name = "home", .status = CheckStatus::pass, .detail = "~ has " + counted(count, "file")};
        }
        return;
    }
    m_result = {.name = "home",
                .status = CheckStatus::warn,
                .detail = fmt::format("~ lacks {} that a library looks for only there: {}",
                                      counted(links.missing.size(), "file"), join_some(links.missing)),
                .hint =
                    "each user runs this once: " + own_command({"link-home", "--prefix", activation.prefix})};
    for (const std::string& folder : Strings{variable("TMPDIR"), "/tmp"}) {
        if (fs::is_folder(folder) && fs::is_writable(folder)) {
            activation.set["HOME"] = m_stand_in.emplace(folder).path();
            link_home(activation.prefix, activation.set["HOME"]);
            break;
        }
    }
}

} // namespace envpack
