#include "install/frame_task.hpp"

#include <algorithm>
#include <compare>

namespace envpack {
namespace {

/// Creating a file takes about as long as decoding and writing this many bytes.
constexpr uint64_t file_creation_cost = 32 * kib;

uint64_t cost_of(const FrameTask& task) {
    return task.frame->raw_size + task.files.size() * file_creation_cost;
}

/// The greater one starts first, and the fields are compared in order. Small files go early, since the disk
/// takes long over them and can do that while the rest is decoded. Only frames that could be the last to
/// finish go before them.
struct TaskPriority {
    bool could_finish_last = false;
    bool has_small_files = false;
    uint64_t cost = 0;

    auto operator<=>(const TaskPriority&) const = default;
};

TaskPriority priority_of(const FrameTask& task, uint64_t cost_per_thread) {
    const uint64_t cost = cost_of(task);
    return {
        .could_finish_last = cost > cost_per_thread / 2,
        .has_small_files = cost > 2 * task.frame->raw_size, // creating them takes longer than writing them
        .cost = cost,
    };
}

} // namespace

std::span<FrameTask> add_frame_tasks(const Bundle& bundle, const Member& member,
                                     std::vector<FrameTask>& tasks) {
    uint64_t position = bundle.position(member);
    uint64_t start = 0;
    for (const Frame& frame : member.frames) {
        tasks.push_back({.frame = &frame, .position = position, .start = start});
        position += frame.size;
        start += frame.raw_size;
    }
    return std::span(tasks).last(member.frames.size());
}

void schedule_frame_tasks(std::vector<FrameTask>& tasks, unsigned threads) {
    uint64_t total_cost = 0;
    for (const FrameTask& task : tasks) {
        total_cost += cost_of(task);
    }
    const uint64_t cost_per_thread = total_cost / threads;
    std::stable_sort(tasks.begin(), tasks.end(), [&](const FrameTask& a, const FrameTask& b) {
        return priority_of(a, cost_per_thread) > priority_of(b, cost_per_thread);
    });
}

} // namespace envpack
