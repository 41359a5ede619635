#include "audit/finding.hpp"

#include "base/error.hpp"
#include "base/report.hpp"

namespace envpack {

const Strings& refusal_names() {
    static const Strings names{"glibc",         "libstdc++",  "library.version", "library.missing",
                               "execstack",     "cpu.avx",    "cuda.driver",     "gpu.architecture",
                               "prefix.length", "disk.space", "disk.inodes",     "disk.noexec",
                               "disk.links",    "disk.case",  "python.base"};
    return names;
}

void enforce(const Findings& findings, const Strings& allowed, std::string_view action) {
    Strings causes;
    Strings hints;
    Strings flags;
    for (const Finding& finding : findings) {
        if (finding.severity == Severity::warning || has(allowed, finding.check)) {
            report::warn(finding.message, finding.hint);
        } else {
            causes.push_back(finding.message);
            add_unique(hints, finding.hint);
            add_unique(flags, "--allow " + finding.check);
        }
    }
    if (!causes.empty()) {
        hints.push_back(fmt::format("to go on anyway, add {}", join(flags, " ")));
        throw Error(Exit::unsuited,
                    fmt::format("cannot {}:{}", action,
                                causes.size() == 1 ? " " + causes[0] : indented(join(causes, "\n"))),
                    join(hints, "\n"));
    }
}

} // namespace envpack
