#pragma once

#include "package/file_scanner.hpp"
#include "package/layer.hpp"

#include <deque>

namespace envpack {

/// What stands before the entry's bytes in a layer's tar.
std::string tar_header_of(const FileEntry& entry);

/// Builds a layer: its frames, in `output`, and its file table. Of two entries with one path, the later
/// stays.
class LayerWriter {
public:
    LayerWriter(const File& output, std::string scratch_folder, Workers& workers, const Platform& platform);

    /// Appends a file, link or folder to the tar. An `mtime` of 0 asks for one that is the same on every
    /// machine.
    void add(FileEntry entry, const Chunks& content = {}, const Scan& scan = {});
    void add_bytes(std::string path, std::string_view bytes, Executable executable = Executable::no,
                   const Scan& scan = {});
    void add_hard_link(const std::string& path, const std::string& original);
    /// Adds a file as a hard link, if an earlier call was for the same hash and mode. If not, the caller adds
    /// it.
    bool add_if_repeated(const FileEntry& entry, const Digest& digest);
    /// Appends a file whose hash, sites and facts are known.
    void add_described(FileEntry entry, const Chunks& content);

    /// Instead of `add`: takes a compressed tar as it is, and returns its decoded stream. Each of its entries
    /// then goes to `describe`, with its offset in that stream.
    Chunks adopt(const Chunks& compressed);
    void describe(FileEntry entry, const Chunks& content, const Scan& scan);

    /// Instead of all those: one file's bytes with no tar around them, for a member of the bundle's own tar.
    void write_bare(std::string_view bytes);

    /// Or one file whose hash is known, with the frames that `StoredFrames` makes of it. Those are not
    /// written.
    void describe_stored(FileEntry entry, std::vector<Frame> frames);
    void set_nameless() { m_layer.is_nameless = true; }

    bool has(const std::string& path) const { return m_entries.contains(path); }
    /// The hash of the bytes that were stored for a file that it has.
    const Digest& stored_hash(const std::string& path) const { return m_entries.at(path).sha256; }
    /// Forgets everything.
    void restart();
    PackageFacts& facts() { return m_layer.facts; }

    /// Writes the table after the frames. The layer's `key` and `file` are left to the caller.
    Layer finish();

private:
    /// A frame that is being compressed on another thread.
    struct PendingFrame {
        std::string raw;
        PackedFrame packed;
        std::future<void> done;
    };

    void append(std::string_view bytes);
    /// Other users must not read a private file in the cache either.
    void keep_output_private();
    /// Writes the header, and returns a stream that appends `content` as it is read.
    Chunks begin_entry(FileEntry& entry, const Chunks& content);
    void end_frame();
    /// Writes the frames that are ready, in order, and waits until no more than `leave_pending` are left.
    void store_frames(size_t leave_pending);
    /// `block` is the hash of the block that is under way. An empty chunk ends the frame.
    void store_adopted(std::string_view chunk, Sha256& block);
    void note_doubtful_bytecode();
    void end_frames();
    void write_table();

    const File& m_output;
    std::string m_scratch_folder;
    Workers& m_workers;
    const Platform& m_platform;
    Layer m_layer;
    std::map<std::string, FileEntry> m_entries;
    std::map<std::string, std::string> m_bytecode_headers; ///< by the .pyc file's path
    std::map<std::string, std::string> m_first_paths;      ///< by hash and mode, for `add_if_repeated`
    std::string m_raw;                                     ///< the frame that is being filled
    std::deque<PendingFrame> m_pending;
    uint64_t m_written = 0; ///< bytes of `m_output`
    Chunks m_adopted;       ///< the stream that `adopt` returned
    bool m_is_output_private = false;
};

/// The time that a file gets if it has none. Bytecode is valid while its source's size and time stay the
/// same, so a source's time follows its content.
int64_t canonical_time(const FileEntry& entry);

} // namespace envpack
