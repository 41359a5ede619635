// The two ways to make a `Yaml` tree: through yaml-cpp, and through nlohmann-json.
#include "base/json.hpp"
#include "manifest/yaml.hpp"

#include <algorithm>
#include <set>
#include <sstream>

#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/yaml.h>

namespace envpack {
namespace {

constexpr uint64_t max_expanded_size = 64 * mib; // aliases can repeat a value without bound

size_t line_of(const YAML::Mark& mark) {
    return std::max(mark.line, 0) + 1;
}

/// At a stray comma between documents, yaml-cpp finds empty ones without end, and never reads on.
class EndlessDocumentsGuard : public YAML::EventHandler {
public:
    void OnDocumentStart(const YAML::Mark& mark) override {
        if (mark.pos == m_last_start) {
            throw YAML::ParserException(mark, "no value can start with this character");
        }
        m_last_start = mark.pos;
    }
    void OnDocumentEnd() override {}
    void OnNull(const YAML::Mark&, YAML::anchor_t) override {}
    void OnAlias(const YAML::Mark&, YAML::anchor_t) override {}
    void OnScalar(const YAML::Mark&, const std::string&, YAML::anchor_t, const std::string&) override {}
    void OnSequenceStart(const YAML::Mark&, const std::string&, YAML::anchor_t,
                         YAML::EmitterStyle::value) override {}
    void OnSequenceEnd() override {}
    void OnMapStart(const YAML::Mark&, const std::string&, YAML::anchor_t,
                    YAML::EmitterStyle::value) override {}
    void OnMapEnd() override {}

private:
    int m_last_start = -1;
};

void refuse_endless_documents(const std::string& text) {
    std::istringstream stream(text);
    YAML::Parser parser(stream);
    EndlessDocumentsGuard guard;
    while (parser.HandleNextDocument(guard)) {
    }
}

YAML::Node only_document(const std::string& text, const std::string& file) {
    refuse_endless_documents(text);
    YAML::Node root;
    for (const YAML::Node& document : YAML::LoadAll(text)) {
        if (document.IsNull()) {
            continue;
        }
        if (!root.IsNull()) {
            throw mistake(origin_of(file, line_of(document.Mark())), "a second YAML document starts here",
                          "remove the --- line");
        }
        root.reset(document);
    }
    return root;
}

} // namespace

class Yaml::FromYaml {
public:
    FromYaml(const std::string& text, const std::string& file)
        : m_text(text), m_file(std::make_shared<const std::string>(file)) {}

    Yaml convert(const YAML::Node& node, const std::string& key, size_t line, size_t depth) {
        Yaml value;
        value.m_file = m_file;
        value.m_key = key;
        value.m_line = line;
        if (node.IsScalar()) {
            value.m_kind = Kind::scalar;
            value.m_text = checked_text(node);
        }
        m_size += sizeof value + key.size() + value.m_text.size();
        if (depth > max_depth || m_size > max_expanded_size) {
            throw value.error(fmt::format("it nests deeper than the limit of {}, or expands to more than {}",
                                          max_depth, human_size(max_expanded_size)));
        }
        if (node.IsSequence()) {
            value.m_kind = Kind::list;
            value.m_children = std::make_shared<const std::vector<Yaml>>(items(node, key, depth + 1));
        } else if (node.IsMap()) {
            value.m_kind = Kind::mapping;
            value.m_children = std::make_shared<const std::vector<Yaml>>(entries(node, depth + 1));
        }
        return value;
    }

    Error syntax_error(const YAML::Mark& mark, std::string_view cause) const {
        const Strings lines = split(m_text, '\n');
        const size_t line = std::min(line_of(mark), lines.size());
        return mistake(origin_of(*m_file, line), cause, syntax_hint(before(lines[line - 1], " #")));
    }

private:
    const std::string& checked_text(const YAML::Node& node) const {
        if (is_utf8(node.Scalar())) {
            return node.Scalar();
        }
        if (const std::optional<size_t> line = line_of_bad_bytes(node)) {
            throw NotUtf8(*m_file, *line);
        }
        // Of all escapes, yaml-cpp turns only \N and \_ into bytes that are not UTF-8.
        throw mistake(origin_of(*m_file, line_of(node.Mark())), R"(in double quotes, \N and \_ are escapes)",
                      "use single quotes, in which a backslash is itself");
    }

    /// A scalar may go on for several lines. Nothing if its bad bytes are not in the file.
    std::optional<size_t> line_of_bad_bytes(const YAML::Node& node) const {
        const Strings all_words = words(node.Scalar(), " \t\n\\\"'");
        const std::string& bad_word = *std::ranges::find_if_not(all_words, is_utf8);
        const Strings lines = split(m_text, '\n');
        for (size_t line = line_of(node.Mark()); line <= lines.size(); ++line) {
            if (contains(lines[line - 1], bad_word)) {
                return line;
            }
        }
        require_utf8_before_comments(m_text, *m_file); // an escape may have taken a letter's second byte
        return std::nullopt;
    }

    std::vector<Yaml> items(const YAML::Node& list, const std::string& key, size_t depth) {
        std::vector<Yaml> values;
        for (const auto& item : list) {
            values.push_back(convert(item, key, line_of(item.Mark()), depth));
        }
        return values;
    }

    std::vector<Yaml> entries(const YAML::Node& mapping, size_t depth) {
        std::vector<Yaml> values;
        std::set<std::string> seen;
        for (const auto& entry : mapping) {
            const std::string& key = checked_text(entry.first);
            values.push_back(convert(entry.second, key, line_of(entry.first.Mark()), depth));
            const bool is_new = seen.insert(key).second;
            if (!is_new) {
                throw values.back().error(fmt::format("the key '{}' is repeated", key),
                                          "merge the two into one");
            }
        }
        return values;
    }

    const std::string& m_text;
    std::shared_ptr<const std::string> m_file;
    uint64_t m_size = 0;
};

Yaml Yaml::parse(const std::string& text, const std::string& file) {
    FromYaml converter(text, file);
    try {
        const YAML::Node root = only_document(text, file);
        return converter.convert(root, "", line_of(root.Mark()), 0);
    } catch (const YAML::Exception& problem) {
        require_utf8_before_comments(text, file);      // the second byte of a GBK letter may be \, [ or {
        if (problem.msg == YAML::ErrorMsg::BAD_FILE) { // what yaml-cpp says at its own limit of depth
            throw converter.syntax_error(problem.mark,
                                         fmt::format("it nests deeper than the limit of {}", max_depth));
        }
        throw converter.syntax_error(problem.mark, "this is not YAML: " + problem.msg);
    }
}

/// Takes the parser's events, since only those have a number as it was written: glibc 2.30 is not 2.3.
class Yaml::FromJson : public nlohmann::json_sax<Json> {
public:
    FromJson(const std::string& text, const std::string& file)
        : m_text(text), m_input(text), m_file(std::make_shared<const std::string>(file)) {}

    std::optional<Yaml> convert() {
        if (!Json::sax_parse(m_input, this)) {
            return std::nullopt;
        }
        return m_root;
    }

    bool null() override { return add(make(Kind::absent)); }
    bool boolean(bool value) override { return add_text(value ? "true" : "false"); }
    bool number_integer(number_integer_t value) override { return add_text(std::to_string(value)); }
    bool number_unsigned(number_unsigned_t value) override { return add_text(std::to_string(value)); }
    bool number_float(number_float_t, const std::string& text) override { return add_text(text); }
    bool string(std::string& text) override { return add_text(text); }
    bool binary(binary_t&) override { return false; }
    bool start_object(size_t) override { return open(Kind::mapping); }
    bool start_array(size_t) override { return open(Kind::list); }
    bool end_object() override { return close(); }
    bool end_array() override { return close(); }
    bool parse_error(size_t, const std::string&, const Json::exception&) override { return false; }

    bool key(std::string& name) override {
        m_open.back().next_key = name;
        return m_open.back().keys.insert(name).second;
    }

private:
    /// A list or a mapping whose end has not come yet.
    struct Container {
        Yaml value;
        std::string next_key; ///< a list's items have the list's own
        std::set<std::string> keys;
        std::vector<Yaml> children;
    };

    /// Of the token that the parser has just read. Its last byte is left out, since a number takes one more.
    size_t current_line() {
        const auto position =
            static_cast<size_t>(m_input.rdbuf()->pubseekoff(0, std::ios::cur, std::ios::in));
        for (; m_counted + 1 < position; ++m_counted) {
            if (m_text[m_counted] == '\n') {
                ++m_line;
            }
        }
        return m_line;
    }

    Yaml make(Kind kind) {
        Yaml value;
        value.m_kind = kind;
        value.m_line = current_line();
        value.m_file = m_file;
        if (!m_open.empty()) {
            value.m_key = m_open.back().next_key;
        }
        return value;
    }

    bool add(Yaml value) {
        if (m_open.empty()) {
            m_root = std::move(value);
        } else {
            m_open.back().children.push_back(std::move(value));
        }
        return true;
    }

    bool add_text(std::string text) {
        Yaml value = make(Kind::scalar);
        value.m_text = std::move(text);
        return add(std::move(value));
    }

    bool open(Kind kind) {
        const Yaml value = make(kind);
        m_open.push_back({.value = value, .next_key = value.m_key});
        return m_open.size() <= max_depth;
    }

    bool close() {
        Container ended = std::move(m_open.back());
        m_open.pop_back();
        ended.value.m_children = std::make_shared<const std::vector<Yaml>>(std::move(ended.children));
        return add(std::move(ended.value));
    }

    const std::string& m_text;
    std::istringstream m_input;
    size_t m_counted = 0; ///< the bytes whose line ends are in `m_line`
    size_t m_line = 1;
    std::shared_ptr<const std::string> m_file;
    std::vector<Container> m_open;
    Yaml m_root;
};

std::optional<Yaml> Yaml::parse_json(const std::string& text, const std::string& file) {
    return FromJson(text, file).convert();
}

} // namespace envpack
