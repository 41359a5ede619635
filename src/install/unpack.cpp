#include "install/unpack.hpp"

#include "base/fs.hpp"
#include "base/path.hpp"
#include "base/report.hpp"
#include "base/write_behind.hpp"
#include "install/frame_task.hpp"
#include "patchers/patcher.hpp"
#include "platform/platform.hpp"

#include <algorithm>
#include <list>

namespace envpack {
namespace {

/// A smaller install is left to the sync at its end.
constexpr uint64_t least_size_to_write_behind = 64 * mib;
/// A file's bytes are handed to the disk in ranges of this size.
constexpr uint64_t write_behind_range = 8 * mib;
/// The shorter range that ends a task's part of a file is handed over only if it has this size.
constexpr uint64_t least_last_range = mib;

/// By the name of the member that has their bytes.
using FilesByMember = std::map<std::string, std::vector<MemberFile>, std::less<>>;

class Unpacker {
public:
    /// `write_behind` may be null.
    Unpacker(const Bundle& bundle, const Destination& destination, WriteBehind* write_behind)
        : m_bundle(bundle), m_root(destination.root), m_prefix(destination.prefix),
          m_write_behind(write_behind) {}

    /// Adds a task for each of the member's frames. Files that no single task writes are created here.
    void add_member(const Member& member, std::vector<MemberFile> files,
                    std::vector<FrameTask>& tasks) const {
        const std::span<FrameTask> member_tasks = add_frame_tasks(m_bundle, member, tasks);
        std::sort(files.begin(), files.end(),
                  [](const MemberFile& a, const MemberFile& b) { return a.start() < b.start(); });
        for (const MemberFile& file : files) {
            auto task = std::partition_point(member_tasks.begin(), member_tasks.end(),
                                             [&](const FrameTask& one) { return one.end() <= file.start(); });
            if (!task->holds_all_of(file)) {
                finish(create(file), file);
            }
            for (; task != member_tasks.end() && task->start < file.end(); ++task) {
                task->files.push_back(file);
            }
        }
    }

    void run(const FrameTask& task, report::Progress& progress) const {
        if (task.files.empty()) {
            verify_frame(m_bundle.source(), task.position, *task.frame);
            progress.add(static_cast<int64_t>(task.frame->raw_size));
            return;
        }
        const Chunks next_chunk = decode_frame(m_bundle.source(), task.position, *task.frame);
        auto next_file = task.files.begin();
        std::list<Output> unfinished; // more than one only for hard links
        uint64_t chunk_start = task.start;
        for (auto chunk = next_chunk(); !chunk.empty(); chunk = next_chunk()) {
            const uint64_t chunk_end = chunk_start + chunk.size();
            for (Output& output : unfinished) {
                write(output, task, chunk_start, chunk);
            }
            unfinished.remove_if([](const Output& output) { return output.is_done; });
            for (; next_file != task.files.end() && next_file->start() < chunk_end; ++next_file) {
                Output output = open(*next_file, task);
                write(output, task, chunk_start, chunk);
                if (!output.is_done) {
                    unfinished.push_back(std::move(output));
                }
            }
            progress.add(static_cast<int64_t>(chunk.size()));
            chunk_start = chunk_end;
        }
    }

private:
    /// A file that one task is writing.
    struct Output {
        MemberFile source;
        File file;
        Patcher patcher;
        uint64_t unflushed = 0; ///< the bytes that were written since the last range went to the disk
        bool is_done = false;   ///< the task has written its whole part, and closed the file
    };

    File create(const MemberFile& file) const {
        return create_for(file.entry(), path::join(m_root, file.planned->path));
    }

    /// A file that spans several tasks exists already.
    Output open(const MemberFile& source, const FrameTask& task) const {
        return {
            .source = source,
            .file = task.holds_all_of(source) ? create(source)
                                              : File::edit(path::join(m_root, source.planned->path)),
            .patcher = Patcher(*source.entry().patches, m_prefix),
        };
    }

    /// Every task that writes to a file ends with this, so the time is set after the last write.
    static void finish(File output, const MemberFile& file) {
        output.set_mtime(file.entry().mtime);
        output.close();
    }

    /// Writes the file's share of `chunk`.
    void write(Output& output, const FrameTask& task, uint64_t chunk_start, std::string_view chunk) const {
        const MemberFile& source = output.source;
        const uint64_t from = std::max(chunk_start, source.start());
        const uint64_t to = std::min(chunk_start + chunk.size(), source.end());
        const std::string_view share = chunk.substr(from - chunk_start, to - from);
        output.patcher.apply(from - source.start(), share, [&](uint64_t offset, std::string_view bytes) {
            output.file.write_at(offset, bytes);
        });
        output.unflushed += to - from;
        output.is_done = to == std::min(source.end(), task.end());

        const uint64_t least_range = output.is_done ? least_last_range : write_behind_range;
        if (m_write_behind != nullptr && output.unflushed >= least_range) {
            const uint64_t range_end = to - source.start();
            m_write_behind->add(output.file, range_end - output.unflushed, output.unflushed);
            output.unflushed = 0;
        }
        if (output.is_done) {
            finish(std::move(output.file), source);
        }
    }

    const Bundle& m_bundle;
    const std::string& m_root;
    const std::string& m_prefix;
    WriteBehind* m_write_behind;
};

FilesByMember files_by_member(const std::vector<const PlannedFile*>& planned) {
    FilesByMember files;
    for (const PlannedFile* file : planned) {
        if (file->entry->type == FileType::file && file->entry->size != 0) {
            files[data_member(file->layer->id)].push_back({.planned = file});
        }
    }
    return files;
}

/// The installer is a member of its own, which no file table lists. Nothing if the bundle's body lacks it.
std::optional<FileEntry> installer_entry(const Bundle& bundle) {
    for (const Member& member : bundle.body()) {
        if (member.name == bundle.index().installer_member()) {
            return FileEntry{.path = installer_file(), .executable = true, .size = member.size};
        }
    }
    return std::nullopt;
}

/// Every frame of the bundle's body gets a task, so that all bytes are checked.
std::vector<FrameTask> make_tasks(const Bundle& bundle, FilesByMember files, const Unpacker& unpacker) {
    std::vector<FrameTask> tasks;
    for (const Member& member : bundle.body()) {
        unpacker.add_member(member, std::move(files[member.name]), tasks);
        files.erase(member.name);
    }
    if (!files.empty()) {
        throw Error(Exit::damaged, fmt::format("its index lacks the member {}", files.begin()->first));
    }
    return tasks;
}

uint64_t decoded_body_size(const Bundle& bundle) {
    uint64_t total = 0;
    for (const Member& member : bundle.body()) {
        total += raw_size(member.frames);
    }
    return total;
}

void make_empty_files(const std::vector<const PlannedFile*>& planned, const std::string& root) {
    for (const PlannedFile* file : planned) {
        if (file->entry->type == FileType::file && file->entry->size == 0) {
            File output = create_for(*file->entry, path::join(root, file->path));
            output.set_mtime(file->entry->mtime);
            output.close();
        }
    }
}

void make_planned_links(const std::vector<const PlannedFile*>& planned, const std::string& root) {
    for (const PlannedFile* file : planned) {
        if (file->entry->type == FileType::link) {
            fs::make_link(path::join(root, file->path), file->target());
        }
    }
}

} // namespace

File create_for(const FileEntry& entry, const std::string& location) {
    const Executable executable = entry.executable ? Executable::yes : Executable::no;
    const Private is_private = entry.is_private ? Private::yes : Private::no;
    return File::create(location, executable, is_private);
}

void unpack(const Bundle& bundle, const std::vector<const PlannedFile*>& files,
            const Destination& destination, Workers& workers) {
    uint64_t size = 0;
    for (const PlannedFile* file : files) {
        size += file->entry->size;
    }
    make_empty_files(files, destination.root);
    FilesByMember members = files_by_member(files);
    const FileEntry installer = installer_entry(bundle).value_or(FileEntry());
    const PlannedFile planned_installer{
        .path = installer.path, .entry = &installer, .package = nullptr, .layer = nullptr};
    if (installer.size != 0 && destination.with_installer) {
        members[bundle.index().installer_member()].push_back({.planned = &planned_installer});
    }

    std::optional<WriteBehind> write_behind;
    if (destination.sync == Sync::yes && size >= least_size_to_write_behind) {
        write_behind.emplace();
    }
    const Unpacker unpacker(bundle, destination, write_behind ? &*write_behind : nullptr);
    std::vector<FrameTask> tasks = make_tasks(bundle, std::move(members), unpacker);

    const std::string title =
        fmt::format("Unpacking {}, {}", counted(files.size(), "file"), human_size(size));
    report::Progress progress(title, decoded_body_size(bundle));
    if (bundle.is_pipe()) {
        for (const FrameTask& task : tasks) {
            unpacker.run(task, progress);
        }
    } else {
        schedule_frame_tasks(tasks, workers.count());
        workers.for_each(tasks.size(), [&](size_t i) { unpacker.run(tasks[i], progress); });
    }
    bundle.expect_end();
    make_planned_links(files, destination.root);
}

} // namespace envpack
