#include "package/python_source.hpp"

#include <algorithm>

namespace envpack {
namespace {

/// A statement on one line, without its comments.
std::string flattened(std::string_view statement) {
    std::string flat;
    for (const std::string& line : split(statement, '\n')) {
        flat += before(line, "#");
        flat += ' ';
    }
    return flat;
}

/// Adds each name in a list such as "(a as b, c)", with `prefix` before it.
void add_imported_names(std::string_view list, const std::string& prefix, Strings& modules) {
    for (const std::string& item : split(before(list, ";"), ',')) {
        const Strings parts = words(item, " \t\r()\\*");
        if (!parts.empty()) {
            add_unique(modules, prefix + parts.front());
        }
    }
}

void add_import_statement(std::string_view statement, Strings& modules) {
    const std::string flat = flattened(statement);
    if (!flat.starts_with("from ")) {
        add_imported_names(after(flat, "import"), "", modules);
        return;
    }
    const std::string_view after_from = after(flat, "from ");
    std::string package(trim(before(after_from, " import")));
    if (package != ".") {
        add_unique(modules, package);
    }
    if (!package.empty() && !package.ends_with('.')) {
        package += '.';
    }
    add_imported_names(after(flat, " import"), package, modules);
}

/// The import statement that `source` starts with. Names in parentheses may go on for several lines.
std::string_view import_statement(std::string_view source) {
    const std::string_view line = before(source, "\n");
    const bool has_parenthesis = contains(before(line, "#"), "(");
    return has_parenthesis ? before(source, ")") : line;
}

/// The triple quotes that are open after `text`, given those that were open before it. Empty for none.
std::string_view open_quotes_after(std::string_view text, std::string_view open_quotes) {
    size_t at = text.find_first_of("\"'");
    while (at != std::string_view::npos) {
        const std::string_view quotes = text.substr(at, 3);
        const bool is_triple = quotes == R"(""")" || quotes == "'''";
        if (is_triple && open_quotes.empty()) {
            open_quotes = quotes;
            at += quotes.size();
        } else if (is_triple && open_quotes == quotes) {
            open_quotes = {};
            at += quotes.size();
        } else {
            ++at;
        }
        at = text.find_first_of("\"'", at);
    }
    return open_quotes;
}

/// Digits and dots, starting with a digit other than 0.
bool is_version_number(std::string_view text) {
    return text.find_first_of("123456789") == 0 &&
           text.find_first_not_of("0123456789.") == std::string_view::npos;
}

} // namespace

std::string unconditional_imports(std::string_view source) {
    Strings modules;
    std::string_view open_quotes;
    while (!source.empty()) {
        const bool is_import =
            open_quotes.empty() && (source.starts_with("import ") || source.starts_with("from "));
        const std::string_view text = is_import ? import_statement(source) : before(source, "\n");
        if (is_import) {
            add_import_statement(text, modules);
        }
        open_quotes = open_quotes_after(text, open_quotes);
        source.remove_prefix(std::min(source.size(), text.size() + 1));
    }
    return join(modules, " ");
}

std::string assigned_version(std::string_view source, const Strings& names) {
    for (const std::string_view line : words(source, "\n")) {
        const std::string_view name = line.substr(0, line.find_first_of(" :="));
        const std::string_view value = trim(after(line, "="), " \r'\"");
        if (has(names, name) && is_version_number(value)) {
            return std::string(value);
        }
    }
    return {};
}

} // namespace envpack
