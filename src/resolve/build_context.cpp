#include "resolve/build_context.hpp"

#include "base/fs.hpp"
#include "base/report.hpp"
#include "host/host_libraries.hpp"

namespace envpack {

Sources& BuildContext::sources() {
    if (!m_sources) {
        m_sources.emplace(manifest, cache, m_offline);
    }
    return *m_sources;
}

BuildContext& BuildContext::for_builder() {
    if (manifest.target.is_native()) {
        return *this;
    }
    if (!m_builders) {
        Manifest& own = m_builders_manifest.emplace(manifest);
        own.target = Target();
        const std::string glibc = glibc_version_of(HostLibraries().libc());
        if (!glibc.empty() && compare_versions(glibc, own.target.glibc) < 0) {
            own.target.glibc = glibc;
        }
        m_builders = std::make_unique<BuildContext>(own, m_offline, workers);
    }
    return *m_builders;
}

void with_repairs(const std::function<void()>& work) {
    Strings removed;
    while (true) {
        try {
            work();
            return;
        } catch (const DamagedContent& damage) {
            if (has(removed, damage.file())) {
                throw Error(Exit::damaged, damage.what(),
                            "it was damaged twice in a row: check this machine's disk and memory");
            }
            report::warn(fmt::format("the cached layer {} is damaged, and is made again", damage.file()));
            fs::remove_tree(damage.file());
            removed.push_back(damage.file());
        }
    }
}

} // namespace envpack
