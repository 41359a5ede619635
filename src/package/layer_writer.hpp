#pragma once

#include "package/layer.hpp"

#include <deque>

namespace envpack {

/// How to look for patch sites in a file.
struct Scan {
    enum class Kind { none, text, binary, wheel_script };
    Kind kind = Kind::none;
    std::string placeholder = {};
};

/// Builds a layer: its frames, in `output`, and its file table. Of two entries with one path, the later
/// stays.
class LayerWriter {
public:
    LayerWriter(const File& output, std::string scratch_folder, Workers& workers);

    /// Appends a file, link or folder to the tar. An `mtime` of 0 asks for one that is the same on every
    /// machine.
    void add(FileEntry entry, const Chunks& content = {}, const Scan& scan = {});
    void add_bytes(std::string path, std::string_view bytes, Executable executable = Executable::no,
                   const Scan& scan = {});
    void add_hard_link(const std::string& path, const std::string& original);
    /// Appends a file whose hash, sites and facts are known.
    void add_described(FileEntry entry, const Chunks& content);

    /// Instead of `add`: takes a compressed tar as it is, and returns its decoded stream. Each of its entries
    /// then goes to `describe`, with its offset in that stream.
    Chunks adopt(const Chunks& compressed);
    void describe(FileEntry entry, const Chunks& content, const Scan& scan);

    /// Instead of all those: one file's bytes with no tar around them, for a member of the bundle's own tar.
    void write_bare(std::string_view bytes);

    bool has(const std::string& path) const { return m_entries.contains(path); }
    /// Forgets everything.
    void restart();
    PackageFacts& facts() { return m_layer.facts; }

    /// Writes the table after the frames. The layer's `key` and `file` are left to the caller.
    Layer finish();

private:
    struct Pending {
        std::string raw;
        PackedFrame packed;
        std::future<void> done;
    };

    void append(std::string_view bytes);
    /// Writes the header, and returns a stream that appends `content` as it is read.
    Chunks begin_entry(FileEntry& entry, const Chunks& content);
    void end_frame();
    void judge_bytecode();
    void store_frames(size_t leave_pending);

    const File& m_output;
    std::string m_scratch_folder;
    Workers& m_workers;
    Layer m_layer;
    std::map<std::string, FileEntry> m_entries;
    std::map<std::string, std::string> m_bytecode_headers;
    std::string m_raw;
    std::deque<Pending> m_pending;
    uint64_t m_written = 0;
    Chunks m_adopted;
};

} // namespace envpack
