#pragma once

#include "base/text.hpp"

#include <compare>

namespace envpack {

/// A version of a Python package, ordered as PEP 440 says. A local part, such as "+cu118", has no say in the
/// order.
class PipVersion {
public:
    /// Nothing unless `text` is such a version, in any spelling that PEP 440 allows.
    static std::optional<PipVersion> parse(std::string_view text);

    /// Whether it is an alpha, a beta, a release candidate or a development release.
    bool is_prerelease() const { return m_order.stage != Stage::final || m_order.dev != no_dev; }
    /// Whether it meets clauses such as ">=1.2,!=1.5.*". A clause that is malformed is not met.
    bool meets(std::string_view specifier) const;

    std::strong_ordering operator<=>(const PipVersion& other) const { return m_order <=> other.m_order; }
    bool operator==(const PipVersion& other) const { return m_order == other.m_order; }

private:
    enum class Stage { development, alpha, beta, candidate, final };
    static constexpr uint64_t no_dev = UINT64_MAX;

    /// Earlier fields count first.
    struct Order {
        uint64_t epoch = 0;
        std::vector<uint64_t> release; ///< without the zeros at its end
        Stage stage = Stage::final;
        uint64_t stage_number = 0;
        uint64_t post = 0; ///< one more than its number, and 0 if there is none
        uint64_t dev = no_dev;

        std::strong_ordering operator<=>(const Order&) const = default;
    };

    /// Reads what follows the release's numbers. Returns whether that was all.
    bool read_suffixes(std::string_view text);
    bool meets_clause(std::string_view clause) const;
    bool meets_bound(std::string_view sign, const PipVersion& bound) const;
    /// Whether its first `count` numbers are those of `other`.
    bool starts_like(const PipVersion& other, size_t count) const;

    Order m_order;
    size_t m_written_numbers = 0;
    std::string m_local;
};

/// False if either is no version.
bool is_older(std::string_view version, std::string_view other);
/// False if `version` is none, unless the specifier is empty.
bool version_meets(std::string_view version, std::string_view specifier);

} // namespace envpack
