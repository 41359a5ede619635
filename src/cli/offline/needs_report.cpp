#include "cli/offline/needs_report.hpp"

#include "base/json.hpp"
#include "binary/fatbin.hpp"
#include "cli/table.hpp"
#include "known/drivers.hpp"

#include <algorithm>

namespace envpack::cli {
namespace {

using Rows = std::vector<Strings>;

void add_system(const RuntimeNeeds& needs, Json& json, Rows& rows) {
    const auto& glibc = needs.glibc;
    json["glibc"] = glibc.empty() ? Json() : Json(glibc[0].version);
    if (!glibc.empty()) {
        rows.push_back(
            {"glibc", fmt::format("{} or later, for {}", glibc[0].version, glibc[0].culprit.describe())});
    }
    for (const auto& [limit, culprits] :
         {std::pair("2.41", &needs.executable_stacks), {"2.34", &needs.glibc_internals}}) {
        const auto one = std::find_if(culprits->begin(), culprits->end(),
                                      [](const Culprit& c) { return c.importance != Importance::other; });
        if (one != culprits->end()) {
            json["glibc_below"] = limit;
            rows.push_back({"glibc", fmt::format("older than {}, for {}", limit, one->describe())});
        }
    }
    json["cpu_features"] = needs.avx.has_value() ? Strings{"avx"} : Strings();
    if (needs.avx.has_value()) {
        rows.push_back({"CPU", "AVX, for " + needs.avx->package->label()});
    }
    Strings needed;
    Strings optional;
    for (const auto& [name, library] : needs.libraries) {
        if (library.culprit.importance != Importance::other) {
            (library.culprit.importance == Importance::imported ? needed : optional).push_back(name);
        }
    }
    json.update({{"libraries", needed}, {"optional_libraries", optional}});
    for (const auto& [title, names] : {std::pair("Libraries", &needed), {"Optional", &optional}}) {
        if (!names->empty()) {
            rows.push_back({title, join(*names, ", ")});
        }
    }
}

void add_gpus(const RuntimeNeeds& needs, Json& json, Rows& rows) {
    std::string cuda;
    for (const CudaDemand& demand : needs.cuda) {
        cuda = demand.certain && compare_versions(demand.version, cuda) > 0 ? demand.version : cuda;
    }
    json.update({{"cuda", cuda.empty() ? Json() : Json(cuda)},
                 {"driver", cuda.empty() ? Json() : Json(oldest_driver_for(cuda))}});
    if (!cuda.empty()) {
        rows.push_back({"Driver", fmt::format("{} or later, for CUDA {}", oldest_driver_for(cuda), cuda)});
    }
    Strings capabilities = words("3.0 3.5 3.7 5.0 5.2 6.0 6.1 7.0 7.5 8.0 8.6 8.9 9.0 10.0 10.3 12.0 12.1");
    bool limited = false;
    json["gpu_code"] = Json::object();
    for (const GpuLibrary& library : needs.gpu_libraries) {
        const GpuCode& code = library.file->entry->elf->gpu_code;
        json["gpu_code"][library.file->path] = code;
        limited = limited || library.least_share > 0;
        std::erase_if(capabilities, [&](const auto& gpu) {
            return coverage(code, gpu, "").with_ptx < library.least_share;
        });
    }
    json["gpus"] = limited ? Json(capabilities) : Json();
    if (limited) {
        rows.push_back({"GPUs", capabilities.empty() ? "none runs all of its libraries"
                                                     : "compute capability " + join(capabilities, ", ")});
    }
}

} // namespace

void report_needs(Invocation& invocation, const Index& index, const RuntimeNeeds& needs) {
    Json& json = invocation.document["requirements"] = {{"platform", index.target.subdir}};
    Rows rows{{"Platform", index.target.subdir}};
    add_system(needs, json, rows);
    add_gpus(needs, json, rows);
    if (index.python && !index.python->base.empty()) {
        json["python"] = {{"version", major_minor(index.python->version)}, {"path", index.python->base}};
        rows.push_back(
            {"Python", fmt::format("{} at {}", major_minor(index.python->version), index.python->base)});
    }
    invocation.text += "The server must have:\n" + format_table(rows);
}

} // namespace envpack::cli
