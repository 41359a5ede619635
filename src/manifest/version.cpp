#include "manifest/version.hpp"

#include <algorithm>

namespace envpack {
namespace {

/// Removes the number that starts the text.
std::optional<uint64_t> take_number(std::string_view& text) {
    const std::string_view digits = text.substr(0, text.find_first_not_of("0123456789"));
    const std::optional<uint64_t> number = parse_number(digits);
    if (number) {
        text.remove_prefix(digits.size());
    }
    return number;
}

std::string_view without_separator(std::string_view text) {
    return text.find_first_of(".-_") == 0 ? text.substr(1) : text;
}

/// Removes a suffix such as ".rc1" that has one of these labels, and returns its number.
std::optional<uint64_t> take_suffix(std::string_view& text, const Strings& labels) {
    for (const auto& label : labels) {
        if (!without_separator(text).starts_with(label)) {
            continue;
        }
        text = without_separator(text).substr(label.size());
        std::string_view rest = without_separator(text);
        const std::optional<uint64_t> number = take_number(rest);
        if (number) {
            text = rest;
        }
        return number.value_or(0);
    }
    return std::nullopt;
}

} // namespace

std::optional<PipVersion> PipVersion::parse(std::string_view text) {
    const std::string plain = lower(trim(text));
    PipVersion version;
    version.m_local = join(words(after(plain, "+"), ".-_"), ".");
    std::string_view rest = before(plain, "+");
    if (rest.starts_with('v')) {
        rest.remove_prefix(1);
    }
    std::optional<uint64_t> number = take_number(rest);
    if (number && rest.starts_with('!')) {
        version.m_order.epoch = *number;
        rest.remove_prefix(1);
        number = take_number(rest);
    }
    std::vector<uint64_t>& release = version.m_order.release;
    while (number) {
        release.push_back(*number);
        std::string_view next = after(rest, ".");
        number = rest.starts_with('.') ? take_number(next) : std::nullopt;
        if (number) {
            rest = next;
        }
    }
    version.m_written_numbers = release.size();
    if (release.empty() || !version.read_suffixes(rest)) {
        return std::nullopt;
    }
    while (!release.empty() && release.back() == 0) {
        release.pop_back();
    }
    return version;
}

bool PipVersion::read_suffixes(std::string_view text) {
    static const std::vector<std::pair<Stage, Strings>> stages{
        {Stage::alpha, {"alpha", "a"}},
        {Stage::beta, {"beta", "b"}},
        {Stage::candidate, {"rc", "c", "preview", "pre"}}};
    for (const auto& [stage, labels] : stages) {
        if (const auto number = take_suffix(text, labels)) {
            m_order.stage = stage;
            m_order.stage_number = *number;
            break;
        }
    }
    std::optional<uint64_t> post = take_suffix(text, {"post", "rev", "r"});
    if (!post && text.starts_with('-') && text.find_first_of("0123456789") == 1) {
        text.remove_prefix(1);
        post = take_number(text);
    }
    m_order.post = post ? *post + 1 : 0;
    m_order.dev = take_suffix(text, {"dev"}).value_or(no_dev);
    if (m_order.dev != no_dev && m_order.stage == Stage::final && !post) {
        m_order.stage = Stage::development;
    }
    return text.empty();
}

bool PipVersion::starts_like(const PipVersion& other, size_t count) const {
    std::vector<uint64_t> own = m_order.release;
    std::vector<uint64_t> others = other.m_order.release;
    own.resize(count);
    others.resize(count);
    return m_order.epoch == other.m_order.epoch && own == others;
}

bool PipVersion::meets_bound(std::string_view sign, const PipVersion& bound) const {
    const bool is_same_release = m_order.release == bound.m_order.release;
    const bool is_equal = *this == bound && (bound.m_local.empty() || m_local == bound.m_local);
    if (sign == "==" || sign == "===") {
        return is_equal;
    }
    if (sign == "!=") {
        return !is_equal;
    }
    if (sign == "~=") {
        return *this >= bound && starts_like(bound, bound.m_written_numbers - 1);
    }
    if (sign == "<") {
        const bool is_its_prerelease = is_same_release && is_prerelease() && !bound.is_prerelease();
        return *this < bound && !is_its_prerelease;
    }
    if (sign == ">") {
        const bool is_its_post_release = is_same_release && m_order.stage == bound.m_order.stage &&
                                         m_order.post != 0 && bound.m_order.post == 0;
        return *this > bound && !is_its_post_release;
    }
    return (sign == "<=" && *this <= bound) || (sign == ">=" && *this >= bound);
}

bool PipVersion::meets_clause(std::string_view clause) const {
    const std::string_view sign = clause.substr(0, clause.find_first_not_of("<>=!~"));
    const std::string_view written = clause.substr(sign.size());
    const std::optional<PipVersion> bound = parse(before(written, ".*"));
    if (!bound) {
        return false;
    }
    if (written.ends_with(".*") && (sign == "==" || sign == "!=")) {
        return starts_like(*bound, bound->m_written_numbers) == (sign == "==");
    }
    return meets_bound(sign, *bound);
}

bool PipVersion::meets(std::string_view specifier) const {
    const Strings clauses = words(join(words(specifier), ""), ",");
    return std::ranges::all_of(clauses, [&](const std::string& clause) { return meets_clause(clause); });
}

bool is_older(std::string_view version, std::string_view other) {
    const std::optional<PipVersion> left = PipVersion::parse(version);
    const std::optional<PipVersion> right = PipVersion::parse(other);
    return left && right && *left < *right;
}

bool version_meets(std::string_view version, std::string_view specifier) {
    const std::optional<PipVersion> parsed = PipVersion::parse(version);
    return parsed ? parsed->meets(specifier) : trim(specifier).empty();
}

} // namespace envpack
