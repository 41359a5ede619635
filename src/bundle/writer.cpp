#include "bundle/writer.hpp"

#include "bundle/seal.hpp"
#include "bundle/tar.hpp"

namespace envpack {
namespace {

constexpr int level = 9;

struct Copy {
    const MemberContent* content;
    const Frame* frame;
    uint64_t from;
    uint64_t to;
};

void copy_frame(const Copy& copy, const File& output, uint64_t base) {
    try {
        const File input = File::open(copy.content->file);
        const Chunks next = verified_blocks(input, copy.from, *copy.frame);
        uint64_t offset = base + copy.to;
        for (auto block = next(); !block.empty(); offset += block.size(), block = next()) {
            output.write_at(offset, block);
            if (block.size() > mib) {
                output.start_write_back(offset, block.size());
            }
        }
    } catch (const Error& error) {
        if (error.code() == Exit::damaged) {
            throw DamagedContent(error, copy.content->file);
        }
        throw;
    }
}

} // namespace

WrittenBundle write_bundle(const File& output, Index index, const std::vector<MemberContent>& contents,
                           Workers& workers) {
    std::vector<std::pair<uint64_t, std::string>> headers;
    std::vector<Copy> copies;
    uint64_t end = 0;
    const auto start_member = [&](std::string_view name, uint64_t size, std::string_view header) {
        PackedFrame packed = pack_frame(header, level);
        index.members.push_back({std::string(name), end, size, {packed.frame}});
        headers.emplace_back(end, std::move(packed.bytes));
        end += packed.frame.size;
    };
    for (const MemberContent& content : contents) {
        start_member(content.name, content.size,
                     tar::encode({content.name, content.size, tar::Type::file, content.executable}));
        uint64_t from = content.offset;
        for (const Frame& frame : content.frames) {
            index.members.back().frames.push_back(frame);
            copies.push_back({&content, &frame, from, end});
            from += frame.size;
            end += frame.size;
        }
    }
    start_member(trailer_member, 0, tar::end_of_archive());

    const std::string text = encode_index(index);
    std::string head =
        pack_frame(tar::encode({"envpack.json", text.size()}) + text + tar::padding(text.size()), level)
            .bytes;
    const Digest id = sha256(head);
    head += encode_seal({id});
    output.write_at(0, head);
    for (const auto& [offset, bytes] : headers) {
        output.write_at(head.size() + offset, bytes);
    }
    workers.for_each(copies.size(), [&](size_t i) { copy_frame(copies[i], output, head.size()); });
    return {id, head.size() + end};
}

} // namespace envpack
