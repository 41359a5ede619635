#include "base/json.hpp"
#include "bundle/plan.hpp"
#include "cli/command.hpp"
#include "cli/offline/needs_report.hpp"
#include "cli/table.hpp"

namespace envpack::cli {
namespace {

void describe_packages(const Bundle& bundle, const Plan& plan, Invocation& invocation) {
    std::map<const Package*, uint64_t> installed = plan.package_sizes();
    std::vector<Strings> rows;
    Json& packages = invocation.document["packages"] = Json::array();
    for (const Package& package : bundle.index().packages) {
        if (package.kind == PackageKind::generated) {
            continue;
        }
        uint64_t packed = 0;
        for (const LayerUse& layer : package.layers) {
            packed += packed_size(bundle.member(data_member(layer.id)).frames);
        }
        packages.push_back({{"name", package.name},
                            {"version", package.version},
                            {"build", package.build},
                            {"kind", kind_name(package.kind)},
                            {"file", package.file},
                            {"sha256", package.sha256},
                            {"license", package.license},
                            {"size", packed},
                            {"installed_size", installed[&package]}});
        rows.push_back({package.name, package.version, std::string(kind_name(package.kind)),
                        fmt::format("{:>9}", human_size(packed)),
                        fmt::format("{:>9}", human_size(installed[&package]))});
    }
    std::sort(rows.begin(), rows.end());
    rows.insert(rows.begin(), {"PACKAGE", "VERSION", "KIND", "IN BUNDLE", "INSTALLED"});
    invocation.text += format_table(rows);
}

/// What one core must decode alone, however many there are.
uint64_t longest_frame(const Index& index) {
    uint64_t longest = 0;
    for (const Member& member : index.members) {
        for (const Frame& frame : member.frames) {
            longest = std::max(longest, frame.raw_size);
        }
    }
    return longest;
}

Exit run_inspect(Invocation& invocation) {
    const Bundle bundle = Bundle::open(invocation.value("bundle"));
    const Index& index = bundle.index();
    if (const auto& delta = index.delta) {
        invocation.document = {
            {"name", index.name},
            {"id", bundle.id()},
            {"size", bundle.size()},
            {"delta", {{"base", delta->base}, {"target_id", delta->target_id}, {"changes", delta->changes}}}};
        invocation.text =
            fmt::format("A delta of {} from {} to {} ({}){}\n", human_size(bundle.size()), delta->base,
                        index.name, delta->target_id.substr(0, 12), indented(join(delta->changes, "\n")));
        return Exit::ok;
    }
    bundle.blaming([&] {
        const Plan plan = read_plan(bundle, invocation.workers);
        invocation.document = {
            {"name", index.name},         {"id", bundle.id()},
            {"built_by", index.built_by}, {"signatures", bundle.seal().signatures.size()},
            {"target", index.target},     {"python", index.python ? Json(index.python->version) : Json()},
            {"size", bundle.size()},      {"installed_size", plan.total_size()},
            {"files", plan.files.size()}, {"longest_frame", longest_frame(index)}};
        describe_packages(bundle, plan, invocation);
        invocation.text +=
            "\n" + format_table({{"Name", index.name},
                                 {"Id", bundle.id().hex()},
                                 {"Built by", index.built_by},
                                 {"Target", index.target.describe()},
                                 {"Size", human_size(bundle.size())},
                                 {"Installed", fmt::format("{} in {}", human_size(plan.total_size()),
                                                           counted(plan.files.size(), "file"))},
                                 {"Longest frame", human_size(longest_frame(index))}});
        invocation.text += "\n";
        report_needs(invocation, index, needs_of(index, plan));
    });
    return Exit::ok;
}

} // namespace

Command inspect_command() {
    return {"inspect",     "List a bundle's packages and sizes, and what its target must have",
            "env.tar.zst", {{"bundle", Takes::required, "FILE", "The bundle"}},
            run_inspect,   Output::data};
}

} // namespace envpack::cli
