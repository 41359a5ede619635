#include "cli/offline/needs_report.hpp"

#include "audit/driver_audit.hpp"
#include "base/json.hpp"
#include "binary/fatbin.hpp"
#include "cli/table.hpp"
#include "known/drivers.hpp"
#include "known/system_libraries.hpp"

namespace envpack::cli {
namespace {

/// The same needs for the document and for the text.
struct NeedsReport {
    Json json = Json::object();
    Rows rows;
};

void add_oldest_glibc(NeedsReport& report, const RuntimeNeeds& needs) {
    if (needs.glibc.empty()) {
        report.json["glibc"] = nullptr;
        return;
    }
    const VersionDemand& demand = needs.glibc.front();
    report.json["glibc"] = demand.version;
    report.rows.push_back(
        {"glibc", fmt::format("{} or later, for {}", demand.version, demand.culprit.describe())});
}

/// Names the first of `culprits` that anything loads. They all fail from glibc `limit` on.
void add_glibc_limit(NeedsReport& report, std::string_view limit, const std::vector<Culprit>& culprits) {
    for (const Culprit& culprit : culprits) {
        if (culprit.is_used()) {
            report.json["glibc_below"] = limit;
            report.rows.push_back({"glibc", fmt::format("older than {}, for {}", limit, culprit.describe())});
            return;
        }
    }
}

void add_cpu_features(NeedsReport& report, const RuntimeNeeds& needs) {
    report.json["cpu_features"] = Json::array();
    if (needs.avx) {
        report.json["cpu_features"].push_back("avx");
        report.rows.push_back({"CPU", "AVX, for " + needs.avx->package->label()});
    }
}

void add_host_libraries(NeedsReport& report, const RuntimeNeeds& needs) {
    Strings needed;
    Strings optional;
    for (const auto& [name, library] : needs.libraries) {
        if (library.culprit.importance == Importance::imported) {
            needed.push_back(name);
        } else if (library.culprit.importance == Importance::linked) {
            optional.push_back(name);
        }
    }
    report.json["libraries"] = needed;
    report.json["optional_libraries"] = optional;
    if (!needed.empty()) {
        report.rows.push_back({"Libraries", join(needed, ", ")});
    }
    if (!optional.empty()) {
        report.rows.push_back({"Optional", join(optional, ", ")});
    }
}

/// Empty if no CUDA is sure to be used.
std::string highest_cuda(const RuntimeNeeds& needs) {
    std::string highest;
    for (const CudaDemand& demand : needs.cuda) {
        if (demand.is_required && compare_versions(demand.version, highest) > 0) {
            highest = demand.version;
        }
    }
    return highest;
}

void add_driver(NeedsReport& report, const RuntimeNeeds& needs, const Target& target) {
    const std::string cuda = highest_cuda(needs);
    std::string driver = cuda.empty() ? "" : driver_in_use(needs, target, {}).oldest_for(cuda);
    std::string reason = "CUDA " + cuda;
    report.json["cuda"] = cuda.empty() ? Json() : Json(cuda);
    report.json["driver"] = nullptr;
    if (!cuda.empty() && driver.empty()) {
        report.rows.push_back({"Driver", "one for " + reason});
        return;
    }
    for (const DriverCallDemand& demand : needs.driver_calls) {
        const std::string branch = branch_of_cuda(demand.call.driver_cuda);
        if (compare_versions(branch, driver) > 0) {
            driver = branch;
            reason = fmt::format("{} in {}", demand.call.function, demand.package->label());
        }
    }
    if (!driver.empty()) {
        report.json["driver"] = driver;
        report.rows.push_back({"Driver", fmt::format("{} or later, for {}", driver, reason)});
    }
}

void add_cuda_compat(NeedsReport& report, const RuntimeNeeds& needs) {
    if (!needs.compat || !needs.compat->is_active) {
        return;
    }
    const CudaCompat& compat = *needs.compat;
    Strings branches = compat.branches;
    std::erase_if(branches, [&](const std::string& branch) { return !compat.suits(branch); });
    report.json["cuda_compat"] = {{"cuda", compat.cuda}, {"driver_branches", branches}};
    const std::string drivers = branches.empty() ? "some older drivers" : "driver " + join(branches, ", ");
    report.rows.push_back(
        {"cuda-compat", fmt::format("gives CUDA {} to {}, on data-centre GPUs", compat.cuda, drivers)});
}

void add_gpu_code(NeedsReport& report, const RuntimeNeeds& needs) {
    report.json["gpu_code"] = Json::object();
    for (const GpuLibrary& library : needs.gpu_libraries) {
        report.json["gpu_code"][library.file->path] = library.code();
    }
}

/// The compute capabilities that run enough of every library; nothing if no library limits them.
std::optional<Strings> suitable_gpus(const RuntimeNeeds& needs) {
    Strings capabilities = compute_capabilities();
    bool is_limited = false;
    for (const GpuLibrary& library : needs.gpu_libraries) {
        if (library.is_essential()) {
            is_limited = true;
            std::erase_if(capabilities, [&](const std::string& gpu) {
                return coverage(library.code(), gpu, "").with_ptx < library.least_share;
            });
        }
    }
    if (!is_limited) {
        return std::nullopt;
    }
    return capabilities;
}

void add_gpus(NeedsReport& report, const RuntimeNeeds& needs) {
    const std::optional<Strings> capabilities = suitable_gpus(needs);
    if (!capabilities) {
        report.json["gpus"] = nullptr;
        return;
    }
    report.json["gpus"] = *capabilities;
    if (capabilities->empty()) {
        report.rows.push_back({"GPUs", "none runs all of its libraries"});
    } else {
        report.rows.push_back({"GPUs", "compute capability " + join(*capabilities, ", ")});
    }
}

/// A virtualenv runs on a Python that is not in the bundle.
void add_base_python(NeedsReport& report, const Index& index) {
    if (!index.python || index.python->base.empty()) {
        return;
    }
    const std::string version = major_minor(index.python->version);
    report.json["python"] = {{"version", version}, {"path", index.python->base}};
    report.rows.push_back({"Python", fmt::format("{} at {}", version, index.python->base)});
}

} // namespace

void report_needs(Invocation& invocation, const Index& index, const RuntimeNeeds& needs) {
    NeedsReport report;
    report.json["platform"] = index.target.subdir;
    report.rows.push_back({"Platform", index.target.subdir});
    add_oldest_glibc(report, needs);
    // The lower limit comes last, because the document keeps only one.
    add_glibc_limit(report, first_glibc_without_executable_stack, needs.executable_stacks);
    add_glibc_limit(report, first_glibc_without_dl_sym, needs.glibc_internals);
    add_cpu_features(report, needs);
    add_host_libraries(report, needs);
    add_driver(report, needs, index.target);
    add_cuda_compat(report, needs);
    add_gpu_code(report, needs);
    add_gpus(report, needs);
    add_base_python(report, index);
    if (needs.windows_room) {
        report.json["longest_prefix"] = needs.windows_room->longest_prefix;
        report.rows.push_back(
            {"Prefix", fmt::format("at most {} characters", needs.windows_room->longest_prefix)});
    }

    invocation.document["requirements"] = std::move(report.json);
    invocation.text += "The server must have:\n" + format_table(report.rows);
}

} // namespace envpack::cli
