#include "base/text.hpp"

#include <algorithm>
#include <charconv>
#include <numeric>

#include <fmt/core.h>

namespace envpack {
namespace {

constexpr auto npos = std::string_view::npos;

/// Levenshtein's distance, computed with one row of its table at a time.
size_t edit_distance(std::string_view left, std::string_view right) {
    std::vector<size_t> row(right.size() + 1);
    std::iota(row.begin(), row.end(), 0);
    for (const char letter : left) {
        size_t diagonal = row[0];
        ++row[0];
        for (size_t j = 1; j < row.size(); ++j) {
            const size_t by_replacing = letter == right[j - 1] ? diagonal : diagonal + 1;
            const size_t by_deleting = row[j] + 1;
            const size_t by_inserting = row[j - 1] + 1;
            diagonal = row[j];
            row[j] = std::min({by_replacing, by_deleting, by_inserting});
        }
    }
    return row.back();
}

/// The number that starts `text`, or 0.
uint64_t leading_number(std::string_view text) {
    uint64_t value = 0;
    std::from_chars(text.begin(), text.end(), value);
    return value;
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
    if (first == npos) {
        return {};
    }
    const size_t last = text.find_last_not_of(characters);
    return text.substr(first, last - first + 1);
}

// std::tolower would depend on the locale.
std::string upper(std::string_view text) {
    std::string result(text);
    for (char& letter : result) {
        if (letter >= 'a' && letter <= 'z') {
            letter = static_cast<char>(letter - 'a' + 'A');
        }
    }
    return result;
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

size_t count_occurrences(std::string_view text, std::string_view part) {
    if (part.empty()) {
        return 0;
    }
    size_t count = 0;
    for (size_t at = text.find(part); at != npos; at = text.find(part, at + part.size())) {
        ++count;
    }
    return count;
}

std::string replace_all(std::string_view text, std::string_view from, std::string_view to) {
    if (from.empty()) {
        return std::string(text);
    }
    std::string result;
    for (size_t at = text.find(from); at != npos; at = text.find(from)) {
        result += text.substr(0, at);
        result += to;
        text.remove_prefix(at + from.size());
    }
    result += text;
    return result;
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
    for (size_t at = text.find(separator); at != npos; at = text.find(separator)) {
        fields.emplace_back(text.substr(0, at));
        text.remove_prefix(at + 1);
    }
    fields.emplace_back(text);
    return fields;
}

Strings words(std::string_view text, std::string_view separators) {
    Strings fields;
    size_t start = text.find_first_not_of(separators);
    while (start != npos) {
        const size_t end = text.find_first_of(separators, start);
        fields.emplace_back(text.substr(start, end - start));
        start = text.find_first_not_of(separators, end);
    }
    return fields;
}

std::string join(const Strings& parts, std::string_view separator) {
    std::string result;
    for (size_t i = 0; i < parts.size(); ++i) {
        if (i > 0) {
            result += separator;
        }
        result += parts[i];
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
    if (lines.size() > count) {
        lines.erase(lines.begin(), lines.end() - static_cast<ptrdiff_t>(count));
    }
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
    if (problem != std::errc() || end != text.end()) {
        return std::nullopt;
    }
    return value;
}

int compare_versions(std::string_view left, std::string_view right) {
    while (!left.empty() || !right.empty()) {
        const uint64_t left_field = leading_number(left);
        const uint64_t right_field = leading_number(right);
        if (left_field != right_field) {
            return left_field < right_field ? -1 : 1;
        }
        left = after(left, ".");
        right = after(right, ".");
    }
    return 0;
}

std::string major_minor(std::string_view version) {
    const size_t dot = version.find('.');
    if (dot == npos) {
        return std::string(version);
    }
    const size_t end_of_minor = version.find_first_not_of("0123456789", dot + 1);
    return std::string(version.substr(0, end_of_minor));
}

std::string human_size(uint64_t bytes) {
    if (bytes < 1000) {
        return fmt::format("{} B", bytes);
    }
    constexpr std::string_view units = "kMGTPE";
    size_t unit = 0;
    double value = static_cast<double>(bytes) / 1000;
    while (value >= 1000) {
        value /= 1000;
        ++unit;
    }
    return fmt::format("{:.1f} {}B", value, units[unit]);
}

std::string counted(size_t count, std::string_view noun) {
    return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string nearest(std::string_view word, const Strings& candidates) {
    std::string best;
    size_t best_distance = SIZE_MAX;
    for (const auto& candidate : candidates) {
        const size_t distance = edit_distance(word, candidate);
        if (distance < best_distance) {
            best = candidate;
            best_distance = distance;
        }
    }
    return best;
}

} // namespace envpack
