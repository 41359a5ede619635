#include "base/file.hpp"
#include "base/fs.hpp"
#include "base/json.hpp"
#include "cli/offline/checking.hpp"
#include "host/host.hpp"
#include "prefix/state.hpp"
#include "prefix/swap.hpp"

namespace envpack::cli {
namespace {

Exit run_check(Invocation& invocation) {
    const std::string prefix = prefix_of(invocation);
    const CheckOptions options = check_options(invocation);
    invocation.document["prefix"] = prefix;
    Swap::recover(prefix);
    const Exit code = report_checks(invocation, self_check(open_environment(prefix), options));
    if (invocation.has("--report")) {
        Json report = invocation.document;
        report.update({{"schema", 1},
                       {"host", host_json(describe_host(AskDriver::yes))},
                       {"checked_by", "envpack " ENVPACK_VERSION}});
        replace_file(fs::absolute(invocation.value("--report")), dump_json(report, 2) + "\n");
    }
    return code;
}

} // namespace

Command check_command() {
    return {
        "check",
        "Run the self-check on an environment",
        "--prefix /opt/env --require-gpu",
        {prefix_option("The environment"),
         require_gpu_option(),
         timeout_option(),
         {"--report", Takes::one, "FILE", "Also save the results, with a description of this host, as JSON"}},
        run_check};
}

} // namespace envpack::cli
