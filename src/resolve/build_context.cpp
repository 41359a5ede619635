#include "resolve/build_context.hpp"

#include "base/fs.hpp"
#include "base/report.hpp"

namespace envpack {

Sources& BuildContext::sources() {
    if (!m_sources) {
        m_sources.emplace(manifest, cache, m_offline);
    }
    return *m_sources;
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
