#pragma once

#include "base/bytes.hpp"

#include <optional>

namespace envpack {

namespace fs {
struct Status;
} // namespace fs

enum class Executable { no, yes };
/// Whether only a new file's owner may use it.
enum class Private { no, yes };

/// An open file or folder. Every failure is an `Error` that names its path.
class File : public ByteSource {
public:
    File() = default;
    /// Takes over `descriptor`; `path` is for messages.
    File(int descriptor, std::string path) : m_descriptor(descriptor), m_path(std::move(path)) {}
    File(File&& other) noexcept;
    File& operator=(File&& other) noexcept;
    ~File() override;

    static File open(const std::string& path);
    /// Fails if `path` exists. The mode follows the umask.
    static File create(const std::string& path, Executable executable = Executable::no,
                       Private is_private = Private::no);
    /// For reading and writing, created if absent.
    static File edit(const std::string& path);
    /// A nameless file in `folder`, gone once closed.
    static File scratch(const std::string& folder);
    static File standard_input();

    int descriptor() const { return m_descriptor; }
    const std::string& path() const { return m_path; }
    uint64_t size() const;
    bool is_regular() const;

    size_t read_at(uint64_t offset, std::span<char> into) const override;
    /// Reads the next bytes, also of a pipe. Fills `into`, unless the end comes first.
    size_t read_next(std::span<char> into) const;
    void write_at(uint64_t offset, std::string_view bytes) const;
    /// Writes a whole stream from `offset` on. Returns the number of bytes written.
    uint64_t write_all(uint64_t offset, const Chunks& chunks) const;
    /// Adds the bytes to the end in one piece, even if other processes append at the same time.
    void append(std::string_view bytes) const;
    /// Copies as much of the mode and the owner as this user and the file system allow.
    void copy_permissions(const File& from) const;
    void truncate(uint64_t size) const;
    void set_mtime(int64_t seconds) const;
    /// Makes this empty file share the blocks of `original`, until either is written. False if the file
    /// system cannot.
    bool try_clone(const File& original) const;
    /// Tries it with a file that has no name, so that nothing changes in `folder`.
    bool can_be_cloned_into(const std::string& folder) const;

    /// Starts writing a range to the disk, without waiting.
    void start_write_back(uint64_t offset, uint64_t length) const;
    void sync() const;
    /// Flushes everything on this file's file system, which takes as long as other users have data waiting.
    /// An interrupt ends the wait, but not the flush, so this must not be a file that holds a lock. Only the
    /// errors of writes since it was opened are reported.
    void sync_file_system() const;
    /// Reports the write errors that NFS keeps until now.
    void close();

private:
    int m_descriptor = -1;
    std::string m_path;
};

namespace fs {
Status status(const File& file);
} // namespace fs

std::string read_file(const std::string& path);
/// Nothing if the file cannot be read.
std::optional<std::string> try_read_file(const std::string& path);
/// Makes a new file, and the folders above it.
void write_file(const std::string& path, std::string_view bytes, Executable executable = Executable::no);

/// For a file that another program wrote. On Windows, `sync_file_system` would not know of it.
void include_in_flush(const std::string& path);

/// Flushes the names in a folder.
void sync_folder(const std::string& folder);

enum class Sync { no, yes };

/// A file that appears under its name at `commit`, or not at all.
class AtomicFile {
public:
    explicit AtomicFile(std::string path, Executable executable = Executable::no,
                        Private is_private = Private::no);
    AtomicFile(const AtomicFile&) = delete;
    AtomicFile& operator=(const AtomicFile&) = delete;
    ~AtomicFile();

    const File& file() const { return m_file; }
    void commit(Sync sync);

private:
    std::string m_path;
    std::string m_temporary;
    File m_file;
};

void replace_file(const std::string& path, std::string_view bytes, Sync sync = Sync::no);
/// Replaces `to` with a copy of `from`.
void copy_file(const std::string& from, const std::string& to, Executable executable = Executable::no);

} // namespace envpack
