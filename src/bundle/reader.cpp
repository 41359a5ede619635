#include "bundle/reader.hpp"

#include "base/fs.hpp"
#include "base/report.hpp"
#include "base/zstd.hpp"
#include "bundle/damage.hpp"
#include "bundle/signature.hpp"
#include "bundle/tar.hpp"

namespace envpack {
namespace {

constexpr uint64_t max_index_size = 64 * mib;
constexpr uint64_t max_table_size = 256 * mib;
constexpr uint64_t max_tables_size = 1024 * mib;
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

class OwnedSource : public ByteSource {
public:
    explicit OwnedSource(std::string bytes) : m_bytes(std::move(bytes)) {}
    size_t read_at(uint64_t offset, std::span<char> into) const override {
        return MemorySource(m_bytes).read_at(offset, into);
    }

private:
    std::string m_bytes;
};

/// A member's content, without its tar header and padding.
std::string content_of(std::string raw, uint64_t size) {
    if (raw.size() < tar::record_size || size > raw.size() - tar::record_size) {
        throw Error(Exit::damaged, "a member is shorter than its header says");
    }
    raw.resize(tar::record_size + size);
    return std::move(raw.erase(0, tar::record_size));
}

bool belongs_to_head(const Member& member) {
    return member.name.ends_with(".json") || member.name == target_member;
}

} // namespace

std::string index_text(std::string_view frame) {
    std::string raw = read_all(zstd::decompress(chunks_of(frame)), max_index_size, "its index");
    const uint64_t size = tar::stated_size(raw);
    return content_of(std::move(raw), size);
}

Bundle Bundle::open(const std::string& path, const Strings& trusted) {
    Bundle bundle;
    bundle.m_pipe = path == "-" || fs::status(path, fs::Follow::yes).kind == fs::Kind::special;
    if (bundle.m_pipe) {
        File file = path == "-" ? File::standard_input() : File::open(path);
        bundle.m_name = file.path();
        bundle.m_source = std::make_unique<PipeSource>(std::move(file));
    } else {
        auto on_disk = std::make_unique<BundleFiles>(path);
        bundle.m_files = on_disk.get();
        bundle.m_name = on_disk->name();
        bundle.m_source = std::move(on_disk);
    }
    bundle.read_head(trusted);
    return bundle;
}

Bundle::Bundle(std::unique_ptr<ByteSource> source, std::string name)
    : m_source(std::move(source)), m_name(std::move(name)) {
    read_head({});
}

void Bundle::extend_head(uint64_t length) {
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
        const bool is_text = std::all_of(m_head.begin(), m_head.end(), [](unsigned char c) {
            return std::isprint(c) != 0 || std::isspace(c) != 0;
        });
        throw Error(Exit::damaged, "it does not start like an envpack bundle",
                    is_text ? "it starts like text: give the file that `envpack build` wrote, and not a "
                              "manifest or a download page"
                            : "");
    }
    const unsigned flags = load<uint8_t>(m_head, 4);
    const unsigned size_flag = flags >> 6U;
    const bool single_segment = (flags & 0x20U) != 0;
    extend_head((single_segment ? 0 : 1) + (size_flag == 0 && !single_segment ? 0 : 1U << size_flag));
    for (size_t blocks = 0, last = 0; last == 0; ++blocks) {
        extend_head(3);
        const auto header = load<uint32_t>(m_head, m_head.size() - 3);
        const bool one_byte_repeated = (header >> 1U & 3U) == 1;
        last = header & 1U;
        extend_head(one_byte_repeated ? 1 : header >> 3U);
        if (m_head.size() > max_index_size || blocks > max_index_size / kib) {
            throw Error(Exit::damaged,
                        fmt::format("its index is larger than the limit of {}", human_size(max_index_size)));
        }
    }
    extend_head((flags & 4U) != 0 ? 4 : 0); // a checksum
    m_index_size = m_head.size();
}

void Bundle::read_head(const Strings& trusted) {
    try {
        read_index_frame();
        extend_head(seal_header_size);
        extend_head(seal_size(std::string_view(m_head).substr(m_index_size)) - seal_header_size);
        m_members_start = m_head.size();
        m_seal = decode_seal(std::string_view(m_head).substr(m_index_size));
        if (m_files != nullptr) {
            m_files->learn(m_seal, m_index_size, m_members_start);
        }
        if (sha256(index_frame()) != id()) {
            throw Error(Exit::damaged, "its index does not have its SHA-256");
        }
        require_signature(m_seal, trusted);
        const std::string text = index_text(index_frame());
        m_index_digest = sha256(text);
        m_index = decode_index(text);
        if (m_files != nullptr) {
            m_files->expect(size());
            if (const std::string& launcher = m_files->form().launcher;
                !launcher.empty() && sha256(launcher).hex() != m_index.installer) {
                throw Error(Exit::damaged, "the program at its start is not the one that it was built with");
            }
        }
        read_head_members();
    } catch (const Error& error) {
        if (error.code() == Exit::damaged) {
            rethrow_with_blame();
        }
        throw error.during("use the bundle " + m_name);
    }
}

void Bundle::read_head_members() {
    uint64_t total = 0;
    for (const Member& member : m_index.members) {
        const size_t number = m_member_numbers.size();
        if (!m_member_numbers.emplace(member.name, number).second) {
            throw Error(Exit::damaged, fmt::format("its index lists {} twice", member.name));
        }
        if (number != m_head_count || !belongs_to_head(member)) {
            continue;
        }
        const uint64_t larger = std::max(raw_size(member.frames), packed_size(member.frames));
        if (total += larger; larger > max_table_size || total > max_tables_size) {
            throw Error(Exit::damaged,
                        fmt::format("its file tables are larger than the limit of {} each, or {} in all",
                                    human_size(max_table_size), human_size(max_tables_size)));
        }
        extend_head(packed_size(member.frames));
        ++m_head_count;
        uint64_t offset = position(member);
        for (const Frame& frame : member.frames) {
            verify_frame(MemorySource(m_head), offset, frame);
            offset += frame.size;
        }
    }
}

std::string Bundle::head() const {
    return std::string(index_frame()).append(encode_seal({id()})).append(m_head, m_members_start);
}

uint64_t Bundle::size() const {
    return position(m_index.members.back()) + packed_size(m_index.members.back().frames);
}

const Member* Bundle::find_member(std::string_view name) const {
    const auto found = m_member_numbers.find(name);
    return found == m_member_numbers.end() ? nullptr : &m_index.members[found->second];
}

const Member& Bundle::member(std::string_view name) const {
    if (const Member* found = find_member(name)) {
        return *found;
    }
    throw Error(Exit::damaged, fmt::format("its index lacks the member {}", name));
}

std::string_view Bundle::packed_bytes(const Member& member) const {
    if (position(member) >= m_head.size()) {
        throw Error(Exit::damaged, fmt::format("its member {} is out of order", member.name));
    }
    return std::string_view(m_head).substr(position(member), packed_size(member.frames));
}

std::string Bundle::content(const Member& member) const {
    const MemorySource packed(packed_bytes(member));
    std::string raw;
    raw.reserve(raw_size(member.frames));
    uint64_t offset = 0;
    for (const Frame& frame : member.frames) {
        const Chunks next = decode_frame(packed, offset, frame);
        for (auto chunk = next(); !chunk.empty(); chunk = next()) {
            raw += chunk;
        }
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
            decode_table(content(member(table_member(id))), member(data_member(id)).size));
    });
    return tables;
}

void Bundle::expect_end() const {
    if (m_pipe && !m_source->slice(size(), 1).empty()) { // a file's size was checked at the start
        throw Error(Exit::damaged, fmt::format("it is too long: it should end after {} bytes", size()));
    }
}

void Bundle::verify_body(Workers& workers) const {
    std::vector<std::pair<uint64_t, const Frame*>> frames;
    for (const Member& member : body()) {
        uint64_t offset = position(member);
        for (const Frame& frame : member.frames) {
            frames.emplace_back(offset, &frame);
            offset += frame.size;
        }
    }
    report::Progress progress("Verifying " + m_name, size() - m_head.size());
    Workers alone(1);
    (m_pipe ? alone : workers).for_each(frames.size(), [&](size_t i) {
        verify_frame(*m_source, frames[i].first, *frames[i].second);
        progress.add(static_cast<int64_t>(frames[i].second->size));
    });
    expect_end();
}

Strings Bundle::files() const {
    return m_files != nullptr ? m_files->files(size()) : Strings();
}

void Bundle::rethrow_with_blame() const {
    try {
        throw;
    } catch (const LocatedDamage&) {
        throw;
    } catch (const WrongParts& error) {
        throw LocatedDamage(blame(error, error.parts()));
    } catch (const Error& error) {
        if (error.code() != Exit::damaged) {
            throw;
        }
        throw LocatedDamage(blame(error, {}));
    }
}

Error Bundle::blame(const Error& error, const Strings& named_parts) const {
    const std::string action = "use the bundle " + m_name;
    if (!error.hint().empty()) {
        return error.during(action);
    }
    const Strings parts = m_files != nullptr ? m_files->damaged_parts() : Strings();
    if (parts.empty()) {
        return Error(Exit::damaged, error.what(),
                     "copy the bundle again; compare `sha256sum` on both machines to find the step that "
                     "damages it")
            .during(action);
    }
    std::string cause = error.what();
    if (!has(named_parts, parts[0])) {
        cause = fmt::format("the damage is in {}: {}", join_some(parts, 20), cause);
    }
    const std::string hint = fmt::format("copy {} again; the other parts need not be", join(parts, " and "));
    return Error(Exit::damaged, cause, hint).during(action);
}

Bundle target_of(const Bundle& delta, const Bundle& base) {
    std::string head = delta.content(delta.member(target_member));
    const Index index = decode_index(index_text(head));
    head += encode_seal({sha256(head)});
    for (const Member& member : index.members) {
        if (belongs_to_head(member)) {
            const Bundle& holder = delta.find_member(member.name) != nullptr ? delta : base;
            head += holder.packed_bytes(holder.member(member.name));
        }
    }
    return {std::make_unique<OwnedSource>(std::move(head)), delta.name()};
}

} // namespace envpack
