#include "bundle/tar.hpp"

#include <algorithm>
#include <charconv>
#include <numeric>

#include <fmt/core.h>

namespace envpack::tar {
namespace {

constexpr size_t name_size = 100;
constexpr size_t size_field = 124;

/// Eleven octal digits, or GNU's base 256 from 8 GiB on.
std::string number_field(uint64_t value) {
    if (value < uint64_t{1} << 33U) {
        return fmt::format("{:011o}", value);
    }
    std::string field(12, '\0');
    for (auto byte = field.rbegin(); value != 0; ++byte, value >>= 8U) {
        *byte = static_cast<char>(value);
    }
    field[0] = '\x80';
    return field;
}

std::string one_record(const Header& header) {
    std::string record(record_size, '\0');
    const auto put = [&](size_t offset, std::string_view text) { text.copy(&record[offset], name_size); };
    put(0, header.name);
    put(100, header.executable || header.type == Type::folder || header.type == Type::link ? "0000755"
                                                                                           : "0000644");
    put(108, "0000000");
    put(116, "0000000");
    put(size_field, number_field(header.size));
    put(136, number_field(static_cast<uint64_t>(std::max<int64_t>(header.mtime, 0))));
    put(148, "        ");
    record[156] = static_cast<char>(header.type);
    put(157, header.target);
    put(257, "ustar  ");
    const unsigned sum = std::accumulate(record.begin(), record.end(), 0U,
                                         [](unsigned total, unsigned char byte) { return total + byte; });
    put(148, fmt::format("{:06o}", sum) + '\0');
    return record;
}

std::string long_text(char type, const std::string& text) {
    if (text.size() <= name_size) {
        return {};
    }
    return one_record({"././@LongLink", text.size() + 1, static_cast<Type>(type)}) + text + '\0' +
           padding(text.size() + 1);
}

} // namespace

std::string encode(const Header& header) {
    return long_text('K', header.target) + long_text('L', header.name) + one_record(header);
}

std::string padding(uint64_t size) {
    std::string zeros((record_size - size % record_size) % record_size, '\0');
    return zeros;
}

std::string end_of_archive() {
    std::string zeros(2 * record_size, '\0');
    return zeros;
}

uint64_t stated_size(std::string_view record) {
    uint64_t size = 0;
    if (record.size() >= record_size) {
        std::from_chars(&record[size_field], &record[size_field + 11], size, 8);
    }
    return size;
}

} // namespace envpack::tar
