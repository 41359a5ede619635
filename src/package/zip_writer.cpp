#include "package/zip_writer.hpp"

#include "base/error.hpp"

#include <archive.h>
#include <archive_entry.h>

namespace envpack {

ZipWriter::ZipWriter(std::string file)
    : m_file(std::move(file)), m_archive(archive_write_new(), archive_write_free) {
    require(archive_write_set_format_zip(m_archive.get()) == ARCHIVE_OK);
    // libarchive marks names as UTF-8 by the locale. Its option hdrcharset fails where that is missing.
    require(archive_write_open_filename(m_archive.get(), m_file.c_str()) == ARCHIVE_OK);
}

void ZipWriter::require(bool succeeded) const {
    if (!succeeded) {
        throw system_error("write", m_file, archive_errno(m_archive.get()));
    }
}

void ZipWriter::add(const FileEntry& entry, std::string_view bytes) {
    const std::unique_ptr<archive_entry, void (*)(archive_entry*)> header(archive_entry_new(),
                                                                          archive_entry_free);
    archive_entry_set_pathname(header.get(), entry.path.c_str());
    archive_entry_set_perm(header.get(),
                           file_mode(entry.executable || entry.type == FileType::folder, false));
    archive_entry_set_filetype(header.get(), entry.type == FileType::folder ? AE_IFDIR : AE_IFREG);
    if (entry.type == FileType::link) {
        archive_entry_set_filetype(header.get(), AE_IFLNK);
        archive_entry_set_symlink(header.get(), entry.target->c_str());
    }
    archive_entry_set_mtime(header.get(), entry.mtime, 0);
    archive_entry_set_size(header.get(), static_cast<la_int64_t>(bytes.size()));
    require(archive_write_header(m_archive.get(), header.get()) >= ARCHIVE_WARN);
    require(archive_write_data(m_archive.get(), bytes.data(), bytes.size()) >= 0);
}

void ZipWriter::close() {
    require(archive_write_close(m_archive.get()) == ARCHIVE_OK);
}

} // namespace envpack
