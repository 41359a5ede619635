#include "install/unpack.hpp"

#include "base/fs.hpp"
#include "base/path.hpp"
#include "base/report.hpp"
#include "base/write_behind.hpp"
#include "bundle/tar.hpp"
#include "patchers/patcher.hpp"

#include <algorithm>
#include <list>

namespace envpack {
namespace {

/// A file to write, and where its bytes are among its member's decoded bytes.
struct Download {
    const FileEntry* entry;
    std::string_view path;

    uint64_t start() const { return tar::record_size + entry->offset; }
    uint64_t end() const { return start() + entry->size; }
};

/// One frame, and the files that have bytes in it, in order.
struct Task {
    const Frame* frame;
    uint64_t position;
    uint64_t start;
    std::vector<Download> files;

    uint64_t end() const { return start + frame->raw_size; }
    bool holds_all_of(const Download& file) const { return file.start() >= start && file.end() <= end(); }
    /// Creating a file takes about as long as decoding and writing 32 KiB.
    uint64_t cost() const { return frame->raw_size + files.size() * 32 * kib; }
};

/// Small files go early, since the disk takes long over them and can do that while the rest is decoded. Only
/// frames that could be the last to finish go before them. Within each kind, the longest is first.
void schedule(std::vector<Task>& tasks, unsigned threads) {
    uint64_t total = 0;
    for (const Task& task : tasks) {
        total += task.cost();
    }
    const auto rank = [&](const Task& task) {
        return std::tuple(task.cost() > total / threads / 2, task.cost() > 2 * task.frame->raw_size,
                          task.cost());
    };
    std::stable_sort(tasks.begin(), tasks.end(),
                     [&](const Task& a, const Task& b) { return rank(a) > rank(b); });
}

class Unpacker {
public:
    Unpacker(const Bundle& bundle, const std::string& root, const std::string& prefix, WriteBehind* behind)
        : m_bundle(bundle), m_root(root), m_prefix(prefix), m_behind(behind) {}

    /// Splits a member into tasks. Files that no single task writes are created here.
    void add_member(const Member& member, std::vector<Download> files, std::vector<Task>& tasks) const {
        const auto first = static_cast<ptrdiff_t>(tasks.size());
        uint64_t position = m_bundle.position(member);
        uint64_t start = 0;
        for (const Frame& frame : member.frames) {
            tasks.push_back({&frame, position, start, {}});
            position += frame.size;
            start += frame.raw_size;
        }
        std::sort(files.begin(), files.end(),
                  [](const Download& a, const Download& b) { return a.start() < b.start(); });
        for (const Download& file : files) {
            auto task = std::partition_point(tasks.begin() + first, tasks.end(),
                                             [&](const Task& t) { return t.end() <= file.start(); });
            if (file.entry->size == 0 || !task->holds_all_of(file)) {
                finish(create(file), file);
            }
            for (; file.entry->size > 0 && task != tasks.end() && task->start < file.end(); ++task) {
                task->files.push_back(file);
            }
        }
    }

    void run(const Task& task, report::Progress& progress) const {
        if (task.files.empty()) {
            verify_frame(m_bundle.source(), task.position, *task.frame);
            progress.add(static_cast<int64_t>(task.frame->raw_size));
            return;
        }
        const Chunks next = decode_frame(m_bundle.source(), task.position, *task.frame);
        auto waiting = task.files.begin();
        std::list<Output> unfinished; // more than one only for hard links
        uint64_t at = task.start;
        for (auto chunk = next(); !chunk.empty(); at += chunk.size(), chunk = next()) {
            unfinished.remove_if([&](Output& output) { return write(output, task, at, chunk); });
            for (; waiting != task.files.end() && waiting->start() < at + chunk.size(); ++waiting) {
                Output output{*waiting,
                              task.holds_all_of(*waiting) ? create(*waiting)
                                                          : File::edit(path::join(m_root, waiting->path)),
                              Patcher(waiting->entry->patches, m_prefix)};
                if (!write(output, task, at, chunk)) {
                    unfinished.push_back(std::move(output));
                }
            }
            progress.add(static_cast<int64_t>(chunk.size()));
        }
    }

private:
    struct Output {
        Download wanted;
        File file;
        Patcher patcher;
        uint64_t unflushed = 0;
    };

    File create(const Download& file) const {
        return File::create(path::join(m_root, file.path),
                            file.entry->executable ? Executable::yes : Executable::no);
    }

    /// Every task that writes to a file ends with this, so the time is set after the last write.
    static void finish(File output, const Download& file) {
        output.set_mtime(file.entry->mtime);
        output.close();
    }

    /// Writes the file's share of `chunk`, which starts at `at`. True once this task is done with the file.
    bool write(Output& output, const Task& task, uint64_t at, std::string_view chunk) const {
        const Download& file = output.wanted;
        const uint64_t from = std::max(at, file.start());
        const uint64_t to = std::min(at + chunk.size(), file.end());
        output.patcher.apply(
            from - file.start(), chunk.substr(from - at, to - from),
            [&](uint64_t offset, std::string_view bytes) { output.file.write_at(offset, bytes); });
        output.unflushed += to - from;
        const bool done = to == std::min(file.end(), task.end());
        if (m_behind != nullptr && output.unflushed >= (done ? mib : 8 * mib)) {
            m_behind->add(output.file, to - file.start() - output.unflushed, output.unflushed);
            output.unflushed = 0;
        }
        if (done) {
            finish(std::move(output.file), file);
        }
        return done;
    }

    const Bundle& m_bundle;
    const std::string& m_root;
    const std::string& m_prefix;

    WriteBehind* m_behind;
};

} // namespace

void unpack(const Bundle& bundle, const Plan& plan, const Destination& destination, Workers& workers) {
    const std::string& root = destination.root;
    for (const auto& folder : plan.folders) {
        if (!fs::make_folder(path::join(root, folder)) && folder != state_folder) {
            throw system_error("create the folder", path::join(root, folder), EEXIST);
        }
    }
    std::map<std::string, std::vector<Download>, std::less<>> wanted;
    for (const PlannedFile& file : plan.files) {
        if (file.entry->type == FileType::file) {
            wanted[data_member(file.layer->id)].push_back({file.entry, file.path});
        }
    }
    FileEntry program{installer_file(), FileType::file, true};
    std::optional<WriteBehind> behind;
    if (destination.sync == Sync::yes && plan.total_size() >= 64 * mib) {
        behind.emplace(root);
    }
    const Unpacker unpacker(bundle, root, destination.prefix, behind ? &*behind : nullptr);
    std::vector<Task> tasks;
    uint64_t total = 0;
    for (const Member& member : bundle.body()) {
        if (member.name == offline_member && destination.with_installer) {
            program.size = member.size;
            wanted[member.name].push_back({&program, program.path});
        }
        unpacker.add_member(member, std::move(wanted[member.name]), tasks);
        total += raw_size(member.frames);
        wanted.erase(member.name);
    }
    if (!wanted.empty()) {
        throw Error(Exit::damaged, fmt::format("its index lacks the member {}", wanted.begin()->first));
    }

    report::Progress progress(
        fmt::format("Unpacking {}, {}", counted(plan.files.size(), "file"), human_size(plan.total_size())),
        total);
    if (bundle.is_pipe()) {
        std::for_each(tasks.begin(), tasks.end(), [&](const Task& task) { unpacker.run(task, progress); });
    } else {
        schedule(tasks, workers.count());
        workers.for_each(tasks.size(), [&](size_t i) { unpacker.run(tasks[i], progress); });
    }
    bundle.expect_end();
    for (const PlannedFile& file : plan.files) {
        if (file.entry->type == FileType::link) {
            fs::make_link(path::join(root, file.path), file.target());
        }
    }
}

} // namespace envpack
