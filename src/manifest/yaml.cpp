#include "manifest/yaml.hpp"

#include "base/json.hpp"

#include <algorithm>

namespace envpack {
namespace {

std::string normal_key(std::string_view key) {
    return replace_all(lower(trim(key)), "-", "_");
}

} // namespace

std::string Yaml::syntax_hint(std::string_view line) {
    if (contains(before(line, "#"), "\t")) {
        return "indent with spaces: YAML does not allow tabs";
    }
    for (const char* full_width : {"\uFF1A", "\uFF0C", "\u3000"}) {
        if (contains(line, full_width)) {
            return "the line has a full-width colon, comma or space; use the ASCII one";
        }
    }
    if (line.find_first_of("*{[@") != std::string_view::npos) {
        return R"(a value that starts with *, { or @, or has [ or { inside a [list], needs quotes: "**/*.a")";
    }
    return "check the indentation, and that a space follows each colon and dash";
}

std::string Yaml::origin() const {
    return origin_of(*m_file, m_line);
}

Error Yaml::error(std::string_view cause, std::string hint) const {
    return mistake(origin(), cause, std::move(hint));
}

std::string Yaml::described() const {
    return m_key.empty() ? "the file" : fmt::format("'{}'", m_key);
}

const std::string& Yaml::exact_text() const {
    if (m_children) {
        throw error(
            fmt::format("{} takes text here, not a {}", described(), is_mapping() ? "mapping" : "list"),
            R"(text that starts with { or [, or holds ": ", needs quotes)");
    }
    return m_text;
}

std::string Yaml::text() const {
    return std::string(trim(exact_text()));
}

std::string Yaml::required_text() const {
    if (text().empty()) {
        throw error(fmt::format("{} is missing", described()));
    }
    return text();
}

std::optional<uint64_t> Yaml::number() const {
    const auto value = parse_number(text());
    if (!value && !is_absent()) {
        throw error(fmt::format("{} takes a whole number, not '{}'", described(), text()));
    }
    return value;
}

std::optional<Digest> Yaml::digest() const {
    const auto value = Digest::from_hex(replace_all(lower(text()), "sha256:", ""));
    if (!value && !is_absent()) {
        throw error(fmt::format("'{}' is not a SHA-256", text()),
                    "give the 64 digits that `sha256sum` prints");
    }
    return value;
}

std::vector<Yaml> Yaml::items() const {
    std::vector<Yaml> all = m_kind == Kind::list ? *m_children : std::vector{*this};
    std::erase_if(all, [](const Yaml& item) { return item.is_absent(); });
    return all;
}

Strings Yaml::texts() const {
    Strings all;
    for (const Yaml& item : items()) {
        all.push_back(item.required_text());
    }
    return all;
}

const std::vector<Yaml>& Yaml::entries() const {
    static const std::vector<Yaml> none;
    if (m_kind == Kind::list) {
        throw error(fmt::format("{} takes keys with values, not a list", described()),
                    "a list goes under a key, such as `packages:`");
    }
    if (m_kind == Kind::scalar) {
        throw error(fmt::format("{} takes keys with values, not text", described()), syntax_hint(m_text));
    }
    return is_mapping() ? *m_children : none;
}

Strings Yaml::keys() const {
    Strings all;
    for (const Yaml& entry : entries()) {
        all.push_back(entry.key());
    }
    return all;
}

const Yaml& Yaml::only(const Strings& keys) const {
    Strings seen;
    for (const Yaml& entry : entries()) {
        const std::string key = normal_key(entry.key());
        if (!has(keys, key)) {
            throw entry.error(
                fmt::format("unknown key '{}'; did you mean '{}'?", entry.key(), nearest(key, keys)),
                "the keys here are " + join(keys, ", "));
        }
        if (has(seen, key)) {
            throw entry.error(fmt::format("the key '{}' is repeated", key), "merge the two into one");
        }
        seen.push_back(key);
    }
    return *this;
}

Yaml Yaml::operator[](std::string_view key) const {
    const std::string wanted = normal_key(key);
    for (const Yaml& entry : entries()) {
        if (normal_key(entry.key()) == wanted) {
            return entry;
        }
    }
    Yaml absent;
    absent.m_file = m_file;
    absent.m_line = m_line;
    absent.m_key = key;
    return absent;
}

std::string yaml_scalar(std::string_view text) {
    const bool starts_with_letter = !text.empty() && std::isalpha(static_cast<unsigned char>(text[0])) != 0;
    const bool has_only_safe_signs = percent_encode(text, "-._/:+=%") == text && !text.ends_with(':');
    const bool is_keyword = has({"null", "true", "false", "yes", "no", "on", "off", "y", "n"}, lower(text));
    if (starts_with_letter && has_only_safe_signs && !is_keyword) {
        return std::string(text);
    }
    return json_quoted(text);
}

} // namespace envpack
