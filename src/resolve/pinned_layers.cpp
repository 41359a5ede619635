#include "resolve/pinned_layers.hpp"

#include "base/report.hpp"
#include "package/conda_package.hpp"
#include "package/wheel.hpp"

#include <algorithm>

namespace envpack {
namespace {

bool largest_first(const Artifact& left, const Artifact& right) {
    if (left.size != right.size) {
        return left.size > right.size;
    }
    return left.file < right.file;
}

} // namespace

void PinnedLayers::add(const CondaPin& pin) {
    m_jobs[&pin] = {.pin = &pin,
                    .recipe = "conda " + pin.sha256.hex(),
                    .download = [this, &pin] { return m_context.sources().download_for(pin); },
                    .convert = convert_conda};
}

void PinnedLayers::add_wheel(const PipPin& pin) {
    m_jobs[&pin] = {.pin = &pin,
                    .recipe = "wheel " + pin.sha256.hex(),
                    .download = [this, &pin] { return m_context.sources().download_for(pin); },
                    .convert = convert_wheel};
}

void PinnedLayers::add_archive(const Artifact& pin) {
    const auto convert = [&pin](const std::string& file, LayerWriter& writer) {
        if (is_conda_package(file, pin.file)) {
            convert_conda(file, writer);
        } else {
            convert_archive(file, writer);
        }
    };
    m_jobs[&pin] = {.pin = &pin,
                    .recipe = fmt::format("archive {} {}", pin.sha256.hex(), pin.file),
                    .download = [this, &pin] { return m_context.sources().download_for(pin); },
                    .convert = convert};
}

void PinnedLayers::make() {
    const std::vector<Job*> missing = take_cached_layers();
    if (missing.empty()) {
        return;
    }
    download_files(missing);
    convert_files(missing);
}

std::vector<PinnedLayers::Job*> PinnedLayers::take_cached_layers() {
    std::vector<Job*> jobs;
    for (auto& [pin, job] : m_jobs) {
        jobs.push_back(&job);
    }
    std::sort(jobs.begin(), jobs.end(),
              [](const Job* left, const Job* right) { return largest_first(*left->pin, *right->pin); });
    m_context.workers.for_each(jobs.size(),
                               [&](size_t i) { jobs[i]->layer = m_context.layers.find(jobs[i]->recipe); });
    std::erase_if(jobs, [](const Job* job) { return job->layer != nullptr; });
    return jobs;
}

void PinnedLayers::download_files(const std::vector<Job*>& jobs) {
    std::vector<Download> downloads;
    for (const Job* job : jobs) {
        downloads.push_back(job->download());
    }
    m_context.sources().downloader().fetch_all(downloads, m_context.workers.count());
}

void PinnedLayers::convert_files(const std::vector<Job*>& jobs) {
    uint64_t total_size = 0;
    for (const Job* job : jobs) {
        total_size += job->pin->size;
    }
    report::Progress progress("Preparing " + counted(jobs.size(), "package"), total_size);
    m_context.workers.for_each(jobs.size(), [&](size_t i) {
        Job& job = *jobs[i];
        const Artifact& pin = *job.pin;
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
