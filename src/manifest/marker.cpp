#include "manifest/marker.hpp"

#include "manifest/user_text.hpp"
#include "manifest/version.hpp"
#include "package/metadata.hpp"

#include <algorithm>
#include <functional>
#include <map>

namespace envpack {
namespace {

constexpr size_t deepest_parentheses = 64;

/// Words, signs, parentheses, and strings with their opening quote. Nothing if a string has no end.
std::optional<Strings> marker_tokens(std::string_view text) {
    Strings tokens;
    for (text = trim(text); !text.empty(); text = trim(text)) {
        size_t length = 1;
        if (contains("'\"", text.front())) {
            length = text.find(text.front(), 1);
            if (length == std::string_view::npos) {
                return std::nullopt;
            }
            tokens.push_back("'" + std::string(text.substr(1, length - 1)));
            text.remove_prefix(length + 1);
            continue;
        }
        if (contains("<>=!~", text.front())) {
            length = text.find_first_not_of("<>=!~");
        } else if (!contains("()", text.front())) {
            length = text.find_first_of("<>=!~()'\" \t\r\n");
        }
        tokens.emplace_back(text.substr(0, length));
        text.remove_prefix(tokens.back().size());
    }
    return tokens;
}

/// Evaluates terms that are joined by `and`, `or` and parentheses.
class Condition {
public:
    /// Is given one term's tokens. Nothing if they are malformed.
    using Term = std::function<std::optional<bool>(const Strings&)>;

    static std::optional<bool> evaluate(std::string_view text, const Term& term) {
        std::optional<Strings> tokens = marker_tokens(text);
        if (!tokens) {
            return std::nullopt;
        }
        Condition condition(std::move(*tokens), term);
        const bool holds = condition.read_or(/*depth=*/0);
        if (condition.m_is_malformed || condition.m_next != condition.m_tokens.size()) {
            return std::nullopt;
        }
        return holds;
    }

private:
    Condition(Strings tokens, const Term& term) : m_tokens(std::move(tokens)), m_term(term) {}

    bool take(std::string_view token) {
        const bool is_next = m_next < m_tokens.size() && m_tokens[m_next] == token;
        if (is_next) {
            ++m_next;
        }
        return is_next;
    }

    bool read_or(size_t depth) {
        bool holds = read_and(depth);
        while (take("or")) {
            holds = read_and(depth) || holds;
        }
        return holds;
    }

    bool read_and(size_t depth) {
        bool holds = read_term(depth);
        while (take("and")) {
            holds = read_term(depth) && holds;
        }
        return holds;
    }

    bool read_term(size_t depth) {
        if (depth < deepest_parentheses && take("(")) {
            const bool holds = read_or(depth + 1);
            m_is_malformed = !take(")") || m_is_malformed;
            return holds;
        }
        Strings term;
        for (; m_next < m_tokens.size() && !has({"and", "or", "(", ")"}, m_tokens[m_next]); ++m_next) {
            term.push_back(m_tokens[m_next]);
        }
        const std::optional<bool> holds = m_term(term);
        m_is_malformed = m_is_malformed || !holds;
        return holds.value_or(false);
    }

    Strings m_tokens;
    const Term& m_term;
    size_t m_next = 0;
    bool m_is_malformed = false;
};

/// Of a string or a variable. The server's kernel is not known, and is taken for the oldest that envpack
/// supports.
std::optional<std::string> value_of(const std::string& token, const MarkerEnvironment& environment) {
    if (token.starts_with('\'')) {
        return token.substr(1);
    }
    const bool is_windows = environment.platform->is_windows();
    const std::map<std::string, std::string> variables{
        {"os_name", is_windows ? "nt" : "posix"},
        {"sys_platform", is_windows ? "win32" : "linux"},
        {"platform_system", is_windows ? "Windows" : "Linux"},
        {"platform_machine", environment.platform->machine},
        {"platform_release", is_windows ? "10" : "3.10.0"},
        {"platform_version", ""},
        {"platform_python_implementation", "CPython"},
        {"python_implementation", "CPython"},
        {"implementation_name", "cpython"},
        {"implementation_version", environment.python},
        {"python_full_version", environment.python},
        {"python_version", major_minor(environment.python)},
    };
    const auto found = variables.find(replace_all(token, ".", "_"));
    if (found == variables.end()) {
        return std::nullopt;
    }
    return found->second;
}

std::optional<bool> compare_values(const std::string& left, const std::string& sign,
                                   const std::string& right) {
    if (sign == "in" || sign == "not in") {
        return contains(right, left) == (sign == "in");
    }
    if (!has({"==", "!=", "<", ">", "<=", ">=", "~=", "==="}, sign)) {
        return std::nullopt;
    }
    if (PipVersion::parse(left) && PipVersion::parse(before(right, ".*"))) {
        return version_meets(left, sign + right);
    }
    if (left == right) {
        return has({"==", "===", "<=", ">="}, sign);
    }
    return sign == "!=" || sign.starts_with(left < right ? '<' : '>');
}

/// For `extra == 'gpu'`, `'gpu' in extras` and `'train' in dependency_groups`.
std::optional<bool> is_selected(const Strings& selection, const std::string& token, const std::string& sign) {
    if (!token.starts_with('\'') || !has({"==", "!=", "in", "not in"}, sign)) {
        return std::nullopt;
    }
    return has(selection, normal_name(token.substr(1))) == (sign == "==" || sign == "in");
}

std::optional<bool> comparison_holds(const Strings& term, const MarkerEnvironment& environment) {
    if (term.size() < 3) {
        return std::nullopt;
    }
    const std::string sign = join(Strings(term.begin() + 1, term.end() - 1), " ");
    if (term.front() == "extra") {
        return is_selected(environment.extras, term.back(), sign);
    }
    if (term.back() == "extra" || term.back() == "extras") {
        return is_selected(environment.extras, term.front(), sign);
    }
    if (term.back() == "dependency_groups") {
        return is_selected(environment.groups, term.front(), sign);
    }
    const std::optional<std::string> left = value_of(term.front(), environment);
    const std::optional<std::string> right = value_of(term.back(), environment);
    if (!left || !right) {
        return std::nullopt;
    }
    return compare_values(*left, sign, *right);
}

} // namespace

bool marker_holds(std::string_view marker, const MarkerEnvironment& environment, const std::string& origin) {
    if (trim(marker).empty()) {
        return true;
    }
    const std::optional<bool> holds =
        Condition::evaluate(marker, [&](const Strings& term) { return comparison_holds(term, environment); });
    if (!holds) {
        throw mistake(origin, fmt::format("\"{}\" is not an environment marker", marker),
                      "write one such as: sys_platform == 'linux'");
    }
    return *holds;
}

std::optional<bool> selector_holds(std::string_view selector, const Platform& platform) {
    return Condition::evaluate(selector, [&](const Strings& term) -> std::optional<bool> {
        const bool is_negated = term.size() == 2 && term.front() == "not";
        if ((term.size() != 1 && !is_negated) || !is_conda_selector(term.back())) {
            return std::nullopt;
        }
        return has(platform.selectors, term.back()) != is_negated;
    });
}

} // namespace envpack
