#include "base/json.hpp"
#include "cli/checking.hpp"
#include "install/state.hpp"

namespace envpack::cli {
namespace {

Exit run(Invocation& invocation) {
    const std::string prefix = prefix_of(invocation);
    const CheckOptions options = check_options(invocation);
    invocation.document["prefix"] = prefix;
    return report_checks(invocation, self_check(open_environment(prefix), options));
}

} // namespace

Command check_command() {
    return {"check",
            "Run the self-check on an environment",
            "--prefix /opt/env --require-gpu",
            {prefix_option("The environment"), require_gpu_option(), timeout_option()},
            run};
}

} // namespace envpack::cli
