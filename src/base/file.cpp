#include "base/file.hpp"

#include "base/error.hpp"
#include "base/fs.hpp"
#include "base/path.hpp"

#include <utility>

namespace envpack {

File::File(File&& other) noexcept
    : m_descriptor(std::exchange(other.m_descriptor, -1)), m_path(std::move(other.m_path)) {}

File& File::operator=(File&& other) noexcept {
    std::swap(m_descriptor, other.m_descriptor);
    std::swap(m_path, other.m_path);
    return *this;
}

uint64_t File::write_all(uint64_t offset, const Chunks& chunks) const {
    uint64_t count = 0;
    for (auto chunk = chunks(); !chunk.empty(); chunk = chunks()) {
        write_at(offset + count, chunk);
        count += chunk.size();
    }
    return count;
}

fs::Status fs::status(const File& file) {
    return status(file.descriptor(), file.path());
}

std::string read_file(const std::string& path) {
    const File file = File::open(path);
    std::string all;
    std::string buffer(64 * kib, '\0');
    while (true) {
        const size_t count = file.read_next(buffer);
        all.append(buffer, 0, count);
        if (count < buffer.size()) {
            return all;
        }
    }
}

std::optional<std::string> try_read_file(const std::string& path) {
    try {
        return read_file(path);
    } catch (const Error&) {
        return std::nullopt;
    }
}

void write_file(const std::string& path, std::string_view bytes, Executable executable) {
    fs::make_folders(std::string(path::parent(path)));
    File file = File::create(path, executable);
    file.write_at(0, bytes);
    file.close();
}

AtomicFile::AtomicFile(std::string path, Executable executable, Private is_private)
    : m_path(std::move(path)), m_temporary(path::join(path::parent(m_path), fs::unique_name())) {
    fs::make_folders(std::string(path::parent(m_path)));
    m_file = File::create(m_temporary, executable, is_private);
}

AtomicFile::~AtomicFile() {
    if (!m_temporary.empty()) {
        fs::discard(m_temporary);
    }
}

void AtomicFile::commit(Sync sync) {
    if (sync == Sync::yes) {
        m_file.sync();
    }
    m_file.close();
    fs::rename(m_temporary, m_path);
    m_temporary.clear();
    if (sync == Sync::yes) {
        sync_folder(std::string(path::parent(m_path)));
    }
}

void replace_file(const std::string& path, std::string_view bytes, Sync sync) {
    AtomicFile output(path);
    output.file().write_at(0, bytes);
    output.commit(sync);
}

void copy_file(const std::string& from, const std::string& to, Executable executable) {
    const File input = File::open(from);
    AtomicFile output(to, executable);
    output.file().write_all(0, input.chunks());
    output.commit(Sync::no);
}

} // namespace envpack
