// Opens a `Bundle`: reads its head from front to back, as a pipe requires, and checks each piece before
// that piece is used.

#include "base/fs.hpp"
#include "bundle/reader.hpp"
#include "bundle/signature.hpp"
#include "bundle/sources.hpp"

#include <algorithm>
#include <cctype>

namespace envpack {
namespace {

constexpr uint64_t max_index_blocks = max_index_size / kib;
constexpr uint64_t max_table_size = 256 * mib;
constexpr uint64_t max_tables_size = 1024 * mib;

// A zstd frame is a magic number, a descriptor byte, more header fields, blocks and perhaps a checksum.
// RFC 8878, section 3.1.1, has the bits.
constexpr uint32_t zstd_magic = 0xFD2FB528;
constexpr size_t zstd_block_header_size = 3;
constexpr size_t zstd_checksum_size = 4;

struct ZstdDescriptor {
    size_t fields_size = 0; ///< of the header's fields that follow the descriptor
    bool has_checksum = false;
};

struct ZstdBlock {
    size_t stored_size = 0; ///< of the bytes that follow the block's header
    bool is_last = false;
};

ZstdDescriptor parse_zstd_descriptor(unsigned bits) {
    const unsigned content_size_flag = bits >> 6U;
    const bool is_single_segment = (bits & 0x20U) != 0;
    const bool has_content_size = is_single_segment || content_size_flag != 0;
    const size_t window_field = is_single_segment ? 0 : 1;
    const size_t content_size_field = has_content_size ? 1U << content_size_flag : 0;
    return {.fields_size = window_field + content_size_field, .has_checksum = (bits & 0x04U) != 0};
}

ZstdBlock parse_zstd_block(uint32_t bits) {
    constexpr unsigned run_length_type = 1; // one byte, repeated `size` times
    const unsigned type = (bits >> 1U) & 3U;
    const size_t size = bits >> 3U;
    return {.stored_size = type == run_length_type ? 1 : size, .is_last = (bits & 1U) != 0};
}

bool is_text_character(unsigned char letter) {
    return std::isprint(letter) != 0 || std::isspace(letter) != 0;
}

Error not_a_bundle(std::string_view first_bytes) {
    std::string hint;
    if (std::all_of(first_bytes.begin(), first_bytes.end(), is_text_character)) {
        hint = "it starts like text: give the file that `envpack build` wrote, and not a manifest or a "
               "download page";
    }
    return {Exit::damaged, "it does not start like an envpack bundle", hint};
}

} // namespace

Bundle Bundle::open(const std::string& path, const Strings& trusted) {
    Bundle bundle;
    const bool is_standard_input = path == "-";
    bundle.m_pipe = is_standard_input || fs::status(path, fs::Follow::yes).kind == fs::Kind::special;
    if (bundle.m_pipe) {
        File file = is_standard_input ? File::standard_input() : File::open(path);
        bundle.m_name = file.path();
        bundle.m_source = std::make_unique<PipeSource>(std::move(file));
    } else {
        auto files = std::make_unique<BundleFiles>(path);
        bundle.m_files = files.get();
        bundle.m_name = files->name();
        bundle.m_source = std::move(files);
    }
    bundle.read_head(trusted);
    return bundle;
}

Bundle::Bundle(std::unique_ptr<ByteSource> source, std::string name)
    : m_source(std::move(source)), m_name(std::move(name)) {
    read_head({});
}

void Bundle::read_head(const Strings& trusted) {
    try {
        read_index_frame();
        read_seal();
        if (sha256(index_frame()) != id()) {
            throw Error(Exit::damaged, "its index does not have its SHA-256");
        }
        require_signature(m_seal, trusted);
        const std::string text = index_text(index_frame());
        m_index_digest = sha256(text);
        m_index = decode_index(text);
        if (m_files != nullptr) {
            check_files();
        }
        read_head_members();
    } catch (const Error& error) {
        if (error.code() == Exit::damaged) {
            rethrow_with_blame();
        }
        throw error.during("use the bundle " + m_name);
    }
}

/// Reads in steps, so that a false length takes no more memory than the file has bytes.
void Bundle::extend_head(uint64_t length) {
    while (length > 0) {
        const std::string bytes = m_source->slice(m_head.size(), std::min(length, block_size));
        if (bytes.empty()) {
            throw Error(Exit::damaged, fmt::format("it is cut short at byte {}", m_head.size()));
        }
        m_head += bytes;
        length -= bytes.size();
    }
}

/// Finds the first frame's end from its block headers. Nothing is decoded before its hash is checked, and
/// zstd's own search needs the whole frame at hand.
void Bundle::read_index_frame() {
    extend_head(sizeof zstd_magic + 1);
    if (load<uint32_t>(m_head) != zstd_magic) {
        throw not_a_bundle(m_head);
    }
    const ZstdDescriptor descriptor = parse_zstd_descriptor(load<uint8_t>(m_head, sizeof zstd_magic));
    extend_head(descriptor.fields_size);
    ZstdBlock block;
    for (size_t number = 0; !block.is_last; ++number) {
        const size_t block_start = m_head.size();
        extend_head(zstd_block_header_size);
        block = parse_zstd_block(load<uint32_t>(m_head, block_start));
        extend_head(block.stored_size);
        if (m_head.size() > max_index_size || number > max_index_blocks) {
            throw Error(Exit::damaged,
                        fmt::format("its index is larger than the limit of {}", human_size(max_index_size)));
        }
    }
    if (descriptor.has_checksum) {
        extend_head(zstd_checksum_size);
    }
    m_index_size = m_head.size();
}

void Bundle::read_seal() {
    extend_head(seal_header_size);
    const size_t length = seal_size(std::string_view(m_head).substr(m_index_size));
    extend_head(length - seal_header_size);
    m_members_start = m_head.size();
    m_seal = decode_seal(std::string_view(m_head).substr(m_index_size));
    if (m_files != nullptr) {
        m_files->set_seal(m_seal, m_index_size, m_members_start);
    }
}

void Bundle::check_files() const {
    m_files->require_size(size());
    const std::string& launcher = m_files->form().launcher;
    if (!launcher.empty() && sha256(launcher).hex() != m_index.installer) {
        throw Error(Exit::damaged, "the program at its start is not the one that it was built with");
    }
}

/// Numbers all members by name. The head ends before the first one that does not belong to it.
void Bundle::read_head_members() {
    uint64_t total_size = 0;
    for (const Member& member : m_index.members) {
        const size_t number = m_member_numbers.size();
        const bool is_new = m_member_numbers.emplace(member.name, number).second;
        if (!is_new) {
            throw Error(Exit::damaged, fmt::format("its index lists {} twice", member.name));
        }
        const bool follows_head = number == m_head_count;
        if (!follows_head || !member.belongs_to_head()) {
            continue;
        }
        const uint64_t size_in_memory = std::max(raw_size(member.frames), packed_size(member.frames));
        total_size += size_in_memory;
        if (size_in_memory > max_table_size || total_size > max_tables_size) {
            throw Error(Exit::damaged,
                        fmt::format("its file tables are larger than the limit of {} each, or {} in all",
                                    human_size(max_table_size), human_size(max_tables_size)));
        }
        read_head_member(member);
    }
}

void Bundle::read_head_member(const Member& member) {
    extend_head(packed_size(member.frames));
    ++m_head_count;
    uint64_t offset = position(member);
    for (const Frame& frame : member.frames) {
        verify_frame(MemorySource(m_head), offset, frame);
        offset += frame.size;
    }
}

} // namespace envpack
