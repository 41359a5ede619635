#include "bundle/writer.hpp"

#include "base/report.hpp"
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

void copy_frame(const Copy& copy, const File& output, uint64_t base, report::Progress& progress) {
    try {
        const File input = File::open(copy.content->file);
        const Chunks next = verified_blocks(input, copy.from, *copy.frame);
        uint64_t offset = base + copy.to;
        for (auto block = next(); !block.empty(); offset += block.size(), block = next()) {
            output.write_at(offset, block);
            progress.add(static_cast<int64_t>(block.size()));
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

/// Offsets count from the end of the seal.
struct Assembly {
    std::string index_frame;
    std::vector<std::pair<uint64_t, std::string>> headers;
    std::vector<Copy> copies;
    uint64_t end = 0;
};

Assembly lay_out(Index index, const std::vector<MemberContent>& contents) {
    Assembly layout;
    uint64_t& end = layout.end;
    const auto start_member = [&](std::string_view name, uint64_t size, std::string_view header) {
        PackedFrame packed = pack_frame(header, level);
        index.members.push_back({std::string(name), end, size, {packed.frame}});
        layout.headers.emplace_back(end, std::move(packed.bytes));
        end += packed.frame.size;
    };
    for (const MemberContent& content : contents) {
        start_member(content.name, content.size,
                     tar::encode({content.name, content.size, tar::Type::file, content.executable}));
        uint64_t from = content.offset;
        for (const Frame& frame : content.frames) {
            index.members.back().frames.push_back(frame);
            layout.copies.push_back({&content, &frame, from, end});
            from += frame.size;
            end += frame.size;
        }
    }
    start_member(trailer_member, 0, tar::end_of_archive());

    const std::string text = encode_index(index);
    layout.index_frame =
        pack_frame(tar::encode({"envpack.json", text.size()}) + text + tar::padding(text.size()), level)
            .bytes;
    return layout;
}

} // namespace

std::string index_frame_of(Index index, const std::vector<MemberContent>& contents) {
    return lay_out(std::move(index), contents).index_frame;
}

WrittenBundle write_bundle(const File& output, Index index, const std::vector<MemberContent>& contents,
                           Workers& workers) {
    const Assembly layout = lay_out(std::move(index), contents);
    const Digest id = sha256(layout.index_frame);
    const std::string head = layout.index_frame + encode_seal({id});
    output.write_at(0, head);
    for (const auto& [offset, bytes] : layout.headers) {
        output.write_at(head.size() + offset, bytes);
    }
    report::Progress progress("Writing the bundle, " + human_size(head.size() + layout.end), layout.end);
    workers.for_each(layout.copies.size(),
                     [&](size_t i) { copy_frame(layout.copies[i], output, head.size(), progress); });
    return {id, head.size() + layout.end, layout.index_frame.size()};
}

} // namespace envpack
