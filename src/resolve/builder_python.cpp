#include "resolve/builder_python.hpp"

#include "base/report.hpp"
#include "manifest/version.hpp"
#include "resolve/conda_solver.hpp"

namespace envpack {

std::vector<CondaPin> builder_python_for(BuildContext& context, const Lock& lock,
                                         const std::vector<CondaPin>& old) {
    const CondaPin* python = find_pin(lock.conda, "python");
    if (context.manifest.target.is_native() || python == nullptr) {
        return {};
    }
    const std::string version = major_minor(python->version);
    const CondaPin* old_python = find_pin(old, "python");
    if (old_python != nullptr && major_minor(old_python->version) == version) {
        return old;
    }
    report::step(fmt::format("Choosing a Python {} for this machine, to compile with", version));
    CondaSolver solver(context.for_builder());
    const CondaAnswer answer =
        solver.solve_for_builder({.specs = {{.name = "python", .rest = "=" + version}}});
    return answer.solution.value_or(std::vector<CondaPin>());
}

} // namespace envpack
