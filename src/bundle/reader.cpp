#include "bundle/reader.hpp"

#include "base/file.hpp"
#include "base/fs.hpp"
#include "base/zstd.hpp"
#include "bundle/seal.hpp"
#include "bundle/tar.hpp"

namespace envpack {
namespace {

constexpr uint64_t max_index_size = 64 * mib;
constexpr uint64_t max_table_size = 256 * mib;
constexpr uint64_t max_head_size = 512 * mib;
constexpr uint32_t zstd_magic = 0xFD2FB528;

class PipeSource : public ByteSource {
public:
    explicit PipeSource(File file) : m_file(std::move(file)) {}

    size_t read_at(uint64_t offset, std::span<char> into) const override {
        if (offset != m_position) {
            throw system_error("seek in", m_file.path(), ESPIPE);
        }
        const size_t count = m_file.read_next(into);
        m_position += count;
        return count;
    }

private:
    File m_file;
    mutable uint64_t m_position = 0;
};

/// A member's content, without its tar header and padding.
std::string content_of(std::string raw, uint64_t size) {
    if (raw.size() < tar::record_size || size > raw.size() - tar::record_size) {
        throw Error(Exit::damaged, "a member is shorter than its header says");
    }
    raw.resize(tar::record_size + size);
    return std::move(raw.erase(0, tar::record_size));
}

} // namespace

Bundle Bundle::open(const std::string& path) {
    if (path != "-" && (!fs::exists(path) || fs::is_folder(path))) {
        throw Error(Exit::usage, fmt::format("cannot read the bundle {}: there is no such file", path),
                    "give the .tar.zst file that `envpack build` wrote");
    }
    File file = path == "-" ? File::standard_input() : File::open(path);
    const std::string name = file.path();
    if (!file.is_regular()) {
        Bundle bundle(std::make_unique<PipeSource>(std::move(file)), name);
        bundle.m_pipe = true;
        return bundle;
    }
    const uint64_t size = file.size();
    Bundle bundle(std::make_unique<File>(std::move(file)), name);
    if (size != bundle.size()) {
        throw bundle.blame(
            Error(Exit::damaged,
                  fmt::format("it {}: it has {} bytes instead of {}",
                              size < bundle.size() ? "is cut short" : "is too long", size, bundle.size())));
    }
    return bundle;
}

Bundle::Bundle(std::unique_ptr<ByteSource> source, std::string name)
    : m_source(std::move(source)), m_name(std::move(name)) {
    try {
        read_head();
    } catch (const Error& error) {
        throw error.code() == Exit::damaged ? blame(error) : error.during("use the bundle " + m_name);
    }
}

void Bundle::extend_head(uint64_t length) {
    if (length > max_head_size - m_head.size()) {
        throw Error(Exit::damaged, fmt::format("its file tables are larger than the limit of {}",
                                               human_size(max_head_size)));
    }
    while (length > 0) { // in steps, so that a false length takes no more memory than the file has bytes
        const std::string bytes = m_source->slice(m_head.size(), std::min(length, block_size));
        if (bytes.empty()) {
            throw Error(Exit::damaged, fmt::format("it is cut short at byte {}", m_head.size()));
        }
        m_head += bytes;
        length -= bytes.size();
    }
}

/// Finds the first frame's end from its block headers (RFC 8878), without decoding anything.
void Bundle::read_index_frame() {
    extend_head(5);
    if (load<uint32_t>(m_head) != zstd_magic) {
        throw Error(Exit::damaged, "it does not start like an envpack bundle");
    }
    const unsigned flags = load<uint8_t>(m_head, 4);
    const unsigned size_flag = flags >> 6U;
    const bool single_segment = (flags & 0x20U) != 0;
    extend_head((single_segment ? 0 : 1) + (size_flag == 0 && !single_segment ? 0 : 1U << size_flag));
    for (bool last = false; !last;) {
        extend_head(3);
        const auto header = load<uint32_t>(m_head, m_head.size() - 3);
        const bool one_byte_repeated = (header >> 1U & 3U) == 1;
        last = (header & 1U) != 0;
        extend_head(one_byte_repeated ? 1 : header >> 3U);
        if (m_head.size() > max_index_size) {
            throw Error(Exit::damaged,
                        fmt::format("its index is larger than the limit of {}", human_size(max_index_size)));
        }
    }
    extend_head((flags & 4U) != 0 ? 4 : 0); // a checksum
}

void Bundle::read_head() {
    read_index_frame();
    const size_t index_size = m_head.size();
    extend_head(seal_header_size);
    extend_head(seal_size(std::string_view(m_head).substr(index_size)) - seal_header_size);
    m_members_start = m_head.size();
    m_id = decode_seal(std::string_view(m_head).substr(index_size)).id;
    const std::string_view frame = std::string_view(m_head).substr(0, index_size);
    if (sha256(frame) != m_id) {
        throw Error(Exit::damaged, "its index does not have its SHA-256");
    }
    std::string raw = read_all(zstd::decompress(chunks_of(frame)), max_index_size, "its index");
    const uint64_t size = tar::stated_size(raw);
    m_index = decode_index(content_of(std::move(raw), size));

    for (const Member& member : m_index.members) {
        const size_t number = m_member_numbers.size();
        if (!m_member_numbers.emplace(member.name, number).second) {
            throw Error(Exit::damaged, fmt::format("its index lists {} twice", member.name));
        }
        if (number == m_table_count && member.name.ends_with(".json")) {
            extend_head(packed_size(member.frames));
            ++m_table_count;
        }
    }
    const MemorySource head(m_head);
    for (const Member& member : std::span(m_index.members).first(m_table_count)) {
        uint64_t offset = position(member);
        for (const Frame& table_frame : member.frames) {
            for (const Chunks next = verified_blocks(head, offset, table_frame); !next().empty();) {
            }
            offset += table_frame.size;
        }
    }
}

uint64_t Bundle::size() const {
    return position(m_index.members.back()) + packed_size(m_index.members.back().frames);
}

const Member& Bundle::member(std::string_view name) const {
    const auto found = m_member_numbers.find(name);
    if (found == m_member_numbers.end()) {
        throw Error(Exit::damaged, fmt::format("its index lacks the member {}", name));
    }
    return m_index.members[found->second];
}

std::string Bundle::read_table_text(const Member& member) const {
    const MemorySource head(m_head);
    std::string raw;
    uint64_t offset = position(member);
    for (const Frame& frame : member.frames) {
        raw += read_all(decode_frame(head, offset, frame), max_table_size - raw.size(), member.name);
        offset += frame.size;
    }
    return content_of(std::move(raw), member.size);
}

Tables Bundle::read_tables(Workers& workers) const {
    Tables tables;
    std::vector<Tables::value_type*> pending;
    for (const Package& package : m_index.packages) {
        for (const LayerUse& layer : package.layers) {
            if (const auto [slot, added] = tables.try_emplace(layer.id); added) {
                pending.push_back(&*slot);
            }
        }
    }
    workers.for_each(pending.size(), [&](size_t i) {
        auto& [id, table] = *pending[i];
        table = std::make_shared<const FileTable>(
            decode_table(read_table_text(member(table_member(id))), member(data_member(id)).size));
    });
    return tables;
}

void Bundle::expect_end() const {
    if (!m_source->slice(size(), 1).empty()) {
        throw Error(Exit::damaged, fmt::format("it is too long: it should end after {} bytes", size()));
    }
}

Error Bundle::blame(const Error& error) const {
    if (error.code() != Exit::damaged) {
        return error;
    }
    return Error(
               Exit::damaged, error.what(),
               "copy the bundle again; compare `sha256sum` on both machines to find the step that damages it")
        .during("use the bundle " + m_name);
}

} // namespace envpack
