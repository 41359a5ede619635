#include "manifest/yaml.hpp"

#include "base/json.hpp"

#include <algorithm>
#include <set>

#include <yaml-cpp/yaml.h>

namespace envpack {
namespace {

constexpr int max_depth = 32;
constexpr uint64_t max_expanded_size = 64 * mib; // aliases can repeat a value without bound

std::string normal_key(std::string_view key) {
    return replace_all(lower(trim(key)), "-", "_");
}

std::string syntax_hint(std::string_view line) {
    if (before(line, "#").find('\t') != std::string_view::npos) {
        return "indent with spaces: YAML does not allow tabs";
    }
    if (contains(line, "\xEF\xBC\x9A") || contains(line, "\xEF\xBC\x8C") || contains(line, "\xE3\x80\x80")) {
        return "the line has a full-width colon, comma or space; use the ASCII one";
    }
    if (line.find_first_of("*{[@") != std::string_view::npos) {
        return R"(a value that starts with *, { or @, or has [ or { inside a [list], needs quotes: "**/*.a")";
    }
    return "check the indentation, and that a space follows each colon and dash";
}

} // namespace

class Yaml::Converter {
public:
    explicit Converter(const std::string& file) : m_file(std::make_shared<const std::string>(file)) {}

    Yaml convert(const YAML::Node& node, const std::string& key, int line, int depth) {
        Yaml value;
        value.m_file = m_file;
        value.m_key = key;
        value.m_line = line;
        m_size += sizeof value + key.size() + (node.IsScalar() ? node.Scalar().size() : 0);
        if (depth > max_depth || m_size > max_expanded_size) {
            throw value.error(fmt::format("it nests deeper than the limit of {}, or expands to more than {}",
                                          max_depth, human_size(max_expanded_size)));
        }
        if (node.IsScalar()) {
            value.m_kind = Kind::scalar;
            value.m_text = node.Scalar();
        } else if (node.IsSequence() || node.IsMap()) {
            value.m_kind = node.IsMap() ? Kind::mapping : Kind::list;
            value.m_children = std::make_shared<const std::vector<Yaml>>(children(node, key, depth + 1));
        }
        return value;
    }

private:
    std::vector<Yaml> children(const YAML::Node& node, const std::string& key, int depth) {
        std::vector<Yaml> values;
        std::set<std::string> seen;
        for (const auto& child : node) {
            if (node.IsSequence()) {
                values.push_back(convert(child, key, child.Mark().line + 1, depth));
                continue;
            }
            values.push_back(convert(child.second, child.first.Scalar(), child.first.Mark().line + 1, depth));
            if (!seen.insert(child.first.Scalar()).second) {
                throw values.back().error(fmt::format("the key '{}' is repeated", child.first.Scalar()),
                                          "merge the two into one");
            }
        }
        return values;
    }

    std::shared_ptr<const std::string> m_file;
    uint64_t m_size = 0;
};

Yaml Yaml::parse(const std::string& text, const std::string& file) {
    try {
        YAML::Node root;
        for (const YAML::Node& document : YAML::LoadAll(text)) {
            if (!document.IsNull() && !root.IsNull()) {
                throw mistake(fmt::format("{}:{}", file, document.Mark().line + 1),
                              "a second YAML document starts here", "remove the --- line");
            }
            if (!document.IsNull()) {
                root.reset(document);
            }
        }
        return Converter(file).convert(root, "", std::max(root.Mark().line + 1, 1), 0);
    } catch (const YAML::Exception& problem) {
        const Strings lines = split(text, '\n');
        const size_t line = std::min<size_t>(std::max(problem.mark.line, 0), lines.size() - 1);
        throw mistake(fmt::format("{}:{}", file, line + 1),
                      problem.msg == "bad file"
                          ? fmt::format("it nests deeper than the limit of {}", max_depth)
                          : "this is not YAML: " + problem.msg,
                      syntax_hint(lines[line]));
    }
}

std::string Yaml::origin() const {
    return fmt::format("{}:{}", *m_file, m_line);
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
    if (!is_mapping() && !is_absent()) {
        throw error(
            fmt::format("{} takes keys with values, not {}", described(), m_children ? "a list" : "text"),
            m_children ? "a list goes under a key, such as `packages:`" : syntax_hint(m_text));
    }
    return is_mapping() ? *m_children : none;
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
    for (const Yaml& entry : entries()) {
        if (normal_key(entry.key()) == normal_key(key)) {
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
    const bool plain = !text.empty() && std::isalpha(static_cast<unsigned char>(text[0])) != 0 &&
                       !text.ends_with(':') && percent_encode(text, "-._/:+=%") == text &&
                       !has({"null", "true", "false", "yes", "no", "on", "off", "y", "n"}, lower(text));
    return plain ? std::string(text) : json_quoted(text);
}

} // namespace envpack
