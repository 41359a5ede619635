#include "base/text.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <numeric>

#include <fmt/core.h>

namespace envpack {
namespace {

constexpr auto npos = std::string_view::npos;

size_t edit_distance(std::string_view left, std::string_view right) {
    std::vector<size_t> row(right.size() + 1);
    std::iota(row.begin(), row.end(), 0);
    for (const char letter : left) {
        size_t diagonal = row[0]++;
        for (size_t j = 1; j < row.size(); ++j) {
            const size_t replaced = diagonal + (letter == right[j - 1] ? 0 : 1);
            diagonal = row[j];
            row[j] = std::min({replaced, row[j] + 1, row[j - 1] + 1});
        }
    }
    return row.back();
}

/// The length of the well-formed UTF-8 sequence that starts `text`, or 0.
size_t sequence_length(std::string_view text) {
    const auto lead = static_cast<unsigned char>(text[0]);
    if (lead < 0x80) {
        return 1;
    }
    const size_t length = lead >= 0xF0 ? 4 : lead >= 0xE0 ? 3 : 2;
    if (lead < 0xC2 || lead > 0xF4 || text.size() < length) {
        return 0;
    }
    uint32_t point = lead & (0xFFU >> (length + 1));
    for (const char byte : text.substr(1, length - 1)) {
        if ((byte & 0xC0) != 0x80) {
            return 0;
        }
        point = point << 6U | (byte & 0x3FU);
    }
    constexpr std::array<uint32_t, 5> smallest{0, 0, 0x80, 0x800, 0x10000};
    return point < smallest.at(length) || point > 0x10FFFF || (point >= 0xD800 && point < 0xE000) ? 0
                                                                                                  : length;
}

} // namespace

bool has(const Strings& list, std::string_view item) {
    return std::find(list.begin(), list.end(), item) != list.end();
}

void add_unique(Strings& list, std::string item) {
    if (!has(list, item)) {
        list.push_back(std::move(item));
    }
}

void append(Strings& list, const Strings& more) {
    list.insert(list.end(), more.begin(), more.end());
}

std::string_view trim(std::string_view text, std::string_view characters) {
    const size_t first = text.find_first_not_of(characters);
    return first == npos ? std::string_view()
                         : text.substr(first, text.find_last_not_of(characters) - first + 1);
}

std::string lower(std::string_view text) {
    std::string result(text);
    for (char& letter : result) {
        if (letter >= 'A' && letter <= 'Z') {
            letter = static_cast<char>(letter - 'A' + 'a');
        }
    }
    return result;
}

std::string replace_all(std::string_view text, std::string_view from, std::string_view to) {
    std::string result;
    for (size_t at = 0; !from.empty() && (at = text.find(from)) != npos;
         text.remove_prefix(at + from.size())) {
        result.append(text.substr(0, at)).append(to);
    }
    return result.append(text);
}

std::string_view before(std::string_view text, std::string_view separator) {
    return text.substr(0, text.find(separator));
}

std::string_view after(std::string_view text, std::string_view separator) {
    const size_t at = text.find(separator);
    return at == npos ? std::string_view() : text.substr(at + separator.size());
}

Strings split(std::string_view text, char separator) {
    Strings fields;
    for (size_t at = 0; (at = text.find(separator)) != npos; text.remove_prefix(at + 1)) {
        fields.emplace_back(text.substr(0, at));
    }
    fields.emplace_back(text);
    return fields;
}

Strings words(std::string_view text, std::string_view separators) {
    Strings fields;
    for (size_t start = 0, end = 0; (start = text.find_first_not_of(separators, end)) != npos;) {
        end = text.find_first_of(separators, start);
        fields.emplace_back(text.substr(start, end - start));
    }
    return fields;
}

std::string join(const Strings& parts, std::string_view separator) {
    std::string result;
    for (size_t i = 0; i < parts.size(); ++i) {
        result.append(i == 0 ? "" : separator).append(parts[i]);
    }
    return result;
}

std::string join_some(const Strings& parts, size_t shown) {
    if (parts.size() <= shown) {
        return join(parts, ", ");
    }
    const Strings first(parts.begin(), parts.begin() + static_cast<ptrdiff_t>(shown));
    return fmt::format("{} and {} more", join(first, ", "), parts.size() - shown);
}

std::string last_lines(std::string_view text, size_t count) {
    Strings lines = words(text, "\r\n");
    lines.erase(lines.begin(), lines.end() - static_cast<ptrdiff_t>(std::min(count, lines.size())));
    return join(lines, "\n");
}

std::string indented(std::string_view text) {
    std::string result;
    for (const auto& line : words(text, "\r\n")) {
        result.append("\n  ").append(line);
    }
    return result;
}

std::optional<uint64_t> parse_number(std::string_view text) {
    uint64_t value = 0;
    const auto [end, problem] = std::from_chars(text.begin(), text.end(), value);
    return problem == std::errc() && end == text.end() ? std::optional(value) : std::nullopt;
}

int compare_versions(std::string_view left, std::string_view right) {
    for (; !left.empty() || !right.empty(); left = after(left, "."), right = after(right, ".")) {
        uint64_t a = 0;
        uint64_t b = 0;
        std::from_chars(left.begin(), left.end(), a);
        std::from_chars(right.begin(), right.end(), b);
        if (a != b) {
            return a < b ? -1 : 1;
        }
    }
    return 0;
}

std::string major_minor(std::string_view version) {
    const size_t first = version.find('.');
    return std::string(first == npos ? version
                                     : version.substr(0, version.find_first_not_of("0123456789", first + 1)));
}

std::string human_size(uint64_t bytes) {
    if (bytes < 1000) {
        return fmt::format("{} B", bytes);
    }
    auto value = static_cast<double>(bytes) / 1000;
    std::string_view units = "kMGTPE";
    for (; value >= 1000; value /= 1000) {
        units.remove_prefix(1);
    }
    return fmt::format("{:.1f} {}B", value, units.front());
}

std::string counted(size_t count, std::string_view noun) {
    return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string nearest(std::string_view word, const Strings& candidates) {
    const auto best =
        std::min_element(candidates.begin(), candidates.end(), [&](const auto& a, const auto& b) {
            return edit_distance(word, a) < edit_distance(word, b);
        });
    return best == candidates.end() ? std::string() : *best;
}

bool is_ascii(std::string_view text) {
    return std::all_of(text.begin(), text.end(), [](unsigned char byte) { return byte < 0x80; });
}

bool is_utf8(std::string_view text) {
    for (size_t length = 0; !text.empty(); text.remove_prefix(length)) {
        length = sequence_length(text);
        if (length == 0) {
            return false;
        }
    }
    return true;
}

std::string percent_encode(std::string_view bytes, std::string_view keep) {
    std::string result;
    for (const char byte : bytes) {
        const auto value = static_cast<unsigned char>(byte);
        if ((value < 0x80 && std::isalnum(value) != 0) || keep.find(byte) != npos) {
            result += byte;
        } else {
            result += fmt::format("%{:02X}", value);
        }
    }
    return result;
}

std::string percent_decode(std::string_view text) {
    std::string result;
    for (size_t at = 0; (at = text.find('%')) != npos;) {
        result.append(text.substr(0, at));
        const std::string_view digits = text.substr(at + 1, 2);
        unsigned value = 0;
        const bool escape = digits.size() == 2 &&
                            std::from_chars(digits.begin(), digits.end(), value, 16).ptr == digits.end();
        result += escape ? static_cast<char>(value) : '%';
        text.remove_prefix(at + (escape ? 3 : 1));
    }
    return result.append(text);
}

std::string escape_bytes(std::string_view bytes) {
    std::string result;
    while (!bytes.empty()) {
        const size_t length = bytes[0] == '%' ? 0 : sequence_length(bytes);
        if (length == 0) {
            result += percent_encode(bytes.substr(0, 1), "");
        } else {
            result += bytes.substr(0, length);
        }
        bytes.remove_prefix(std::max<size_t>(length, 1));
    }
    return result;
}

std::string without_credentials(std::string_view text) {
    std::string result;
    for (size_t at = 0; (at = text.find("://")) != npos;) {
        result.append(text.substr(0, at + 3));
        text.remove_prefix(at + 3);
        std::string_view authority = text.substr(0, text.find_first_of("/ \t\n"));
        text.remove_prefix(authority.size());
        if (const size_t sign = authority.rfind('@'); sign != npos && !authority.starts_with("git@")) {
            authority.remove_prefix(sign + 1);
        }
        result.append(authority);
        if (!authority.empty() && text.starts_with("/t/") && !text.starts_with("/t/${")) {
            text.remove_prefix(std::min(text.find_first_of("/ \t\n", 3), text.size()));
        }
    }
    return result.append(text);
}

} // namespace envpack
