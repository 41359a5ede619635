#include "resolve/pinned_layers.hpp"

#include "base/fs.hpp"
#include "base/report.hpp"
#include "package/conda_package.hpp"
#include "package/wheel.hpp"

#include <algorithm>

namespace envpack {

void PinnedLayers::add(const CondaPin& pin) {
    m_jobs[&pin] = {"conda " + pin.sha256.hex(), [&] { return m_context.sources().wanted(pin); },
                    convert_conda};
}

void PinnedLayers::add_wheel(const PipPin& pin) {
    m_jobs[&pin] = {"wheel " + pin.sha256.hex(), [&] { return m_context.sources().wanted(pin); },
                    convert_wheel};
}

void PinnedLayers::add_archive(const Artifact& pin) {
    m_jobs[&pin] = {fmt::format("archive {} {}", pin.sha256.hex(), pin.file),
                    [&] { return m_context.sources().wanted(pin); },
                    [&](const std::string& file, LayerWriter& writer) {
                        is_conda_package(file, pin.file) ? convert_conda(file, writer)
                                                         : convert_archive(file, writer);
                    }};
}

void PinnedLayers::make() {
    std::vector<std::pair<const Artifact*, Job*>> jobs;
    for (auto& [pin, job] : m_jobs) {
        jobs.emplace_back(pin, &job);
    }
    std::sort(jobs.begin(), jobs.end(), [](const auto& a, const auto& b) {
        return std::tie(b.first->size, a.first->file) < std::tie(a.first->size, b.first->file);
    });
    Workers& workers = m_context.workers;
    workers.for_each(jobs.size(), [&](size_t i) {
        jobs[i].second->layer = m_context.layers.find(jobs[i].second->recipe);
    });
    std::erase_if(jobs, [](const auto& job) { return job.second->layer != nullptr; });
    if (jobs.empty()) {
        return;
    }
    std::vector<Download> wanted;
    uint64_t total = 0;
    for (const auto& [pin, job] : jobs) {
        wanted.push_back(job->wanted());
        total += pin->size;
    }
    m_context.sources().downloader().fetch_all(wanted, workers.count());

    report::Progress progress("Preparing " + counted(jobs.size(), "package"), total);
    workers.for_each(jobs.size(), [&](size_t i) {
        const Artifact& pin = *jobs[i].first;
        Job& job = *jobs[i].second;
        try {
            job.layer = m_context.layers.get(job.recipe, [&](LayerWriter& writer) {
                job.convert(m_context.cache.download(pin.sha256), writer);
            });
        } catch (const Error& error) {
            throw error.during("read " + pin.file);
        }
        progress.add(static_cast<int64_t>(pin.size));
    });
}

} // namespace envpack
