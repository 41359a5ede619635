#pragma once

#include "base/hash.hpp"
#include "base/text.hpp"
#include "manifest/user_text.hpp"

#include <memory>

namespace envpack {

/// A value in a user's YAML file that knows where it stands. An absent one is empty whichever way it is
/// read. Scalars are text, so that 3.10 is not 3.1.
class Yaml {
public:
    static Yaml parse(const std::string& text, const std::string& file);
    /// The same tree from JSON, some of which YAML's parser refuses. Nothing unless
    /// `text` is JSON, with no key repeated.
    static std::optional<Yaml> parse_json(const std::string& text, const std::string& file);
    /// The same from TOML.
    static Yaml parse_toml(const std::string& text, const std::string& file);

    bool is_absent() const { return m_kind == Kind::absent; }
    bool is_mapping() const { return m_kind == Kind::mapping; }
    /// The key that it is the value of.
    const std::string& key() const { return m_key; }
    /// "FILE:LINE"
    std::string origin() const;
    Error error(std::string_view cause, std::string hint = {}) const;

    /// Without blanks at its ends.
    std::string text() const;
    const std::string& exact_text() const;
    std::string required_text() const;
    std::optional<uint64_t> number() const;
    std::optional<Digest> digest() const;
    /// A lone value counts as a list of one.
    std::vector<Yaml> items() const;
    Strings texts() const;
    /// A mapping's values.
    const std::vector<Yaml>& entries() const;
    Strings keys() const;
    /// Refuses a mapping with other keys, naming the nearest.
    const Yaml& only(const Strings& keys) const;
    /// Letter case, and "-" for "_", make no difference to a key.
    Yaml operator[](std::string_view key) const;

private:
    class FromYaml;
    class FromJson;
    class FromToml;

    static constexpr size_t max_depth = 32;
    enum class Kind { absent, scalar, list, mapping };

    /// What is most likely wrong with a line that did not parse as its author meant.
    static std::string syntax_hint(std::string_view line);
    std::string described() const;

    Kind m_kind = Kind::absent;
    std::shared_ptr<const std::string> m_file;
    size_t m_line = 1;
    std::string m_key;
    std::string m_text;
    std::shared_ptr<const std::vector<Yaml>> m_children;
};

/// `text` as a YAML scalar, in quotes only where it needs them.
std::string yaml_scalar(std::string_view text);

} // namespace envpack
