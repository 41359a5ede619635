// UTF-8 and URLs. iconv and libcurl do much of this, but envpack-offline links neither, and nlohmann-json can
// only refuse or replace bad UTF-8, where `escape_bytes` must keep each byte.
#include "base/text.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cctype>
#include <charconv>

#include <fmt/core.h>

namespace envpack {
namespace {

/// What ends a URL's host, or one name in its path, within a longer text.
constexpr std::string_view url_delimiters = "/ \t\n";

bool is_ascii_byte(unsigned char byte) {
    return byte < 0x80;
}

/// Whether UTF-8 may spell this code point with a sequence of `length` bytes, from 2 to 4.
bool is_valid_code_point(uint32_t point, size_t length) {
    constexpr std::array<uint32_t, 5> smallest_by_length{0, 0, 0x80, 0x800, 0x10000};
    constexpr uint32_t largest = 0x10FFFF;
    const bool is_overlong = point < smallest_by_length.at(length);
    const bool is_surrogate = point >= 0xD800 && point <= 0xDFFF;
    return !is_overlong && !is_surrogate && point <= largest;
}

/// Of a sequence of 2 to 4 bytes.
char32_t decoded(std::string_view sequence) {
    uint32_t point = static_cast<unsigned char>(sequence[0]) & (0x7FU >> sequence.size());
    for (const unsigned char byte : sequence.substr(1)) {
        point = (point << 6U) | (byte & 0x3FU);
    }
    return point;
}

/// The length of the well-formed UTF-8 sequence that starts `text`, or 0.
size_t sequence_length(std::string_view text) {
    const auto lead = static_cast<unsigned char>(text[0]);
    if (is_ascii_byte(lead)) {
        return 1;
    }
    // The first byte starts with a 1 bit for each byte of the sequence. The others are 10xxxxxx.
    const auto length = static_cast<size_t>(std::countl_one(lead));
    if (length < 2 || length > 4 || text.size() < length) {
        return 0;
    }
    for (const unsigned char byte : text.substr(1, length - 1)) {
        if (std::countl_one(byte) != 1) {
            return 0;
        }
    }
    return is_valid_code_point(decoded(text.substr(0, length)), length) ? length : 0;
}

std::string percent_escape(unsigned char byte) {
    return fmt::format("%{:02X}", byte);
}

/// Removes "user:password@". "git@" is no secret, and SSH needs it.
std::string_view without_user(std::string_view authority) {
    const size_t at_sign = authority.rfind('@');
    if (at_sign == std::string_view::npos || authority.starts_with("git@")) {
        return authority;
    }
    return authority.substr(at_sign + 1);
}

/// Removes conda's "/t/TOKEN" from the start of the text, unless the token is a variable's name.
std::string_view without_token(std::string_view text) {
    constexpr std::string_view marker = "/t/";
    if (!text.starts_with(marker) || text.starts_with("/t/${")) {
        return text;
    }
    const size_t end = text.find_first_of(url_delimiters, marker.size());
    return text.substr(std::min(end, text.size()));
}

} // namespace

bool is_ascii(std::string_view text) {
    return std::all_of(text.begin(), text.end(), is_ascii_byte);
}

bool is_utf8(std::string_view text) {
    while (!text.empty()) {
        const size_t length = sequence_length(text);
        if (length == 0) {
            return false;
        }
        text.remove_prefix(length);
    }
    return true;
}

std::u32string code_points(std::string_view text) {
    std::u32string points;
    while (!text.empty()) {
        const size_t length = std::max<size_t>(sequence_length(text), 1);
        points += length == 1 ? static_cast<unsigned char>(text[0]) : decoded(text.substr(0, length));
        text.remove_prefix(length);
    }
    return points;
}

std::optional<char> byte_from_hex(std::string_view digits) {
    if (digits.size() != 2) {
        return std::nullopt;
    }
    unsigned value = 0;
    const auto parsed = std::from_chars(digits.begin(), digits.end(), value, 16);
    if (parsed.ptr != digits.end()) {
        return std::nullopt;
    }
    return static_cast<char>(value);
}

std::string percent_encode(std::string_view bytes, std::string_view keep) {
    std::string result;
    for (const char byte : bytes) {
        const auto value = static_cast<unsigned char>(byte);
        const bool is_alphanumeric = is_ascii_byte(value) && std::isalnum(value) != 0;
        if (is_alphanumeric || contains(keep, byte)) {
            result += byte;
        } else {
            result += percent_escape(value);
        }
    }
    return result;
}

std::string percent_decode(std::string_view text) {
    std::string result;
    for (size_t at = text.find('%'); at != std::string_view::npos; at = text.find('%')) {
        result += text.substr(0, at);
        text.remove_prefix(at + 1);
        if (const auto byte = byte_from_hex(text.substr(0, 2))) {
            result += *byte;
            text.remove_prefix(2);
        } else {
            result += '%';
        }
    }
    result += text;
    return result;
}

std::string escape_bytes(std::string_view bytes) {
    std::string result;
    while (!bytes.empty()) {
        const size_t length = sequence_length(bytes);
        if (length == 0 || bytes[0] == '%') {
            result += percent_escape(static_cast<unsigned char>(bytes[0]));
            bytes.remove_prefix(1);
        } else {
            result += bytes.substr(0, length);
            bytes.remove_prefix(length);
        }
    }
    return result;
}

std::string without_credentials(std::string_view text) {
    constexpr std::string_view after_scheme = "://";
    std::string result;
    while (contains(text, after_scheme)) {
        result += before(text, after_scheme);
        result += after_scheme;
        text = after(text, after_scheme);

        const std::string_view authority = text.substr(0, text.find_first_of(url_delimiters));
        text.remove_prefix(authority.size());
        const std::string_view host = without_user(authority);
        result += host;
        if (!host.empty()) {
            text = without_token(text);
        }
    }
    result += text;
    return result;
}

} // namespace envpack
