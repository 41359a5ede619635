#include "binary/pe.hpp"

#include "binary/fatbin.hpp"
#include "known/windows.hpp"

#include <algorithm>
#include <array>

namespace envpack {
namespace {

struct PeHeader {
    std::array<char, 4> signature;
    uint16_t machine;
    uint16_t section_count;
    std::array<uint32_t, 3> time_and_symbols;
    uint16_t optional_header_size;
    uint16_t characteristics;
};

struct PeSection {
    std::array<char, 8> name;
    uint32_t size_in_memory;
    uint32_t address;
    uint32_t size_in_file;
    uint32_t offset;
    std::array<uint32_t, 4> rest;
};

struct PeDirectory {
    uint32_t address;
    uint32_t size;
};

struct PeImport {
    std::array<uint32_t, 3> lookup_time_and_chain;
    uint32_t name;
    uint32_t addresses;
};

struct PeExports {
    std::array<uint32_t, 6> start;
    uint32_t name_count;
    uint32_t functions;
    uint32_t names;
};

enum class PeTable { exports = 0, imports = 1, certificates = 4 };

class PeReader {
public:
    explicit PeReader(const ByteSource& file) : m_file(file) {
        constexpr uint64_t place_of_header_offset = 0x3c;
        constexpr uint16_t magic_of_64_bits = 0x20b;
        constexpr size_t most_sections = 96;
        const uint64_t start = at<uint32_t>(place_of_header_offset);
        m_header = at<PeHeader>(start);
        m_optional_header = start + sizeof(PeHeader);
        m_is_valid = file.slice(0, pe_magic.size()) == pe_magic &&
                     m_header.signature == std::array{'P', 'E', '\0', '\0'} &&
                     at<uint16_t>(m_optional_header) == magic_of_64_bits;
        const uint64_t table = m_optional_header + m_header.optional_header_size;
        for (size_t i = 0; m_is_valid && i < std::min<size_t>(m_header.section_count, most_sections); ++i) {
            m_sections.push_back(at<PeSection>(table + i * sizeof(PeSection)));
        }
    }

    bool is_for(uint16_t machine) const { return m_is_valid && m_header.machine == machine; }

    Strings imports() const {
        constexpr size_t most_libraries = 1024;
        Strings names;
        const uint64_t table = offset_of(directory(PeTable::imports).address);
        for (size_t i = 0; i < most_libraries; ++i) {
            const std::string name = name_at(at<PeImport>(table + i * sizeof(PeImport)).name);
            if (name.empty()) {
                break;
            }
            if (is_utf8(name)) { // the facts are stored as JSON
                add_unique(names, lower(name));
            }
        }
        return names;
    }

    /// The names are sorted, so this searches as Windows does.
    bool exports_name_starting(std::string_view start) const {
        const auto exports = at<PeExports>(offset_of(directory(PeTable::exports).address));
        const uint64_t names = offset_of(exports.names);
        uint64_t first = 0;
        uint64_t end = exports.name_count;
        while (first < end) {
            const uint64_t middle = (first + end) / 2;
            const std::string name = name_at(at<uint32_t>(names + middle * sizeof(uint32_t)));
            if (name.starts_with(start)) {
                return true;
            }
            if (name < start) {
                first = middle + 1;
            } else {
                end = middle;
            }
        }
        return false;
    }

    Fatbin gpu_code() const {
        for (const PeSection& section : m_sections) {
            if (std::string_view(section.name.data(), section.name.size()) == ".nv_fatb") {
                return read_fatbin(m_file, section.offset,
                                   std::min(section.size_in_file, section.size_in_memory));
            }
        }
        return {};
    }

    uint64_t size() const {
        constexpr uint64_t alignment_of_certificates = 8;
        uint64_t end = 0;
        for (const PeSection& section : m_sections) {
            end = std::max(end, uint64_t{section.offset} + section.size_in_file);
        }
        const PeDirectory certificates = directory(PeTable::certificates); // its address is an offset
        if (certificates.address >= end && certificates.address < end + alignment_of_certificates) {
            return uint64_t{certificates.address} + certificates.size;
        }
        return end;
    }

private:
    /// The offset of whatever the file does not have. It is past the end, so it reads as zeros.
    static constexpr uint64_t past_the_end = uint64_t{1} << 61U;

    template <typename T>
    T at(uint64_t offset) const {
        return load<T>(m_file.slice(offset, sizeof(T)));
    }

    PeDirectory directory(PeTable table) const {
        constexpr uint64_t place_of_count = 108;
        const auto number = static_cast<uint64_t>(table);
        if (!m_is_valid || number >= at<uint32_t>(m_optional_header + place_of_count)) {
            return {};
        }
        return at<PeDirectory>(m_optional_header + place_of_count + sizeof(uint32_t) +
                               number * sizeof(PeDirectory));
    }

    uint64_t offset_of(uint32_t address) const {
        for (const PeSection& section : m_sections) {
            if (address != 0 && address >= section.address &&
                address - section.address < section.size_in_file) {
                return uint64_t{section.offset} + (address - section.address);
            }
        }
        return past_the_end;
    }

    std::string name_at(uint32_t address) const {
        constexpr size_t longest_name = 255;
        return std::string(before(m_file.slice(offset_of(address), longest_name), nul));
    }

    const ByteSource& m_file;
    PeHeader m_header{};
    uint64_t m_optional_header = 0;
    bool m_is_valid = false;
    std::vector<PeSection> m_sections;
};

} // namespace

std::optional<BinaryFacts> read_pe(const ByteSource& file, std::string_view name, uint16_t machine) {
    const PeReader reader(file);
    if (!reader.is_for(machine)) {
        return std::nullopt;
    }
    Fatbin fatbin = reader.gpu_code();
    const bool has_no_kernels = !fatbin.code.empty() && !fatbin.may_have_kernels;
    return BinaryFacts{.soname = windows::is_library(name) && is_utf8(name) ? windows::linux_name(name) : "",
                       .needed = reader.imports(),
                       .gpu_code = std::move(fatbin.code),
                       .is_module = reader.exports_name_starting("PyInit_"),
                       .has_no_kernels = has_no_kernels};
}

uint64_t pe_program_size(const ByteSource& file) {
    return PeReader(file).size();
}

} // namespace envpack
