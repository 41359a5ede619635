#pragma once

#include "base/error.hpp"
#include "base/workers.hpp"
#include "bundle/index.hpp"
#include "bundle/table.hpp"

namespace envpack {

/// File tables by layer id.
using Tables = std::map<std::string, std::shared_ptr<const FileTable>, std::less<>>;

/// A bundle whose head (index, seal and file tables) has been read and checked. The rest is read on demand.
class Bundle {
public:
    /// "-" is standard input.
    static Bundle open(const std::string& path);
    /// From bytes that need hold only the head.
    Bundle(std::unique_ptr<ByteSource> source, std::string name);

    const Index& index() const { return m_index; }
    const Digest& id() const { return m_id; }
    /// An installed prefix keeps these bytes.
    const std::string& head() const { return m_head; }
    uint64_t size() const;
    /// The members that follow the head.
    std::span<const Member> body() const { return std::span(m_index.members).subspan(m_table_count); }
    const Member& member(std::string_view name) const;
    Tables read_tables(Workers& workers) const;

    /// A pipe's frames must be read in order, one at a time.
    bool is_pipe() const { return m_pipe; }
    const ByteSource& source() const { return *m_source; }
    uint64_t position(const Member& member) const { return m_members_start + member.offset; }
    /// Fails if anything follows the last member.
    void expect_end() const;

    /// Names this bundle in an error about its bytes; other errors stay as they are.
    Error blame(const Error& error) const;

private:
    void read_head();
    void extend_head(uint64_t length);
    void read_index_frame();
    std::string read_table_text(const Member& member) const;

    std::unique_ptr<ByteSource> m_source;
    std::string m_name;
    bool m_pipe = false;
    std::string m_head;
    Digest m_id;
    Index m_index;
    std::map<std::string, size_t, std::less<>> m_member_numbers;
    uint64_t m_members_start = 0;
    size_t m_table_count = 0;
};

} // namespace envpack
