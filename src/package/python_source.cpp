#include "package/python_source.hpp"

#include <algorithm>

namespace envpack {
namespace {

void add_statement(std::string_view statement, Strings& modules) {
    std::string plain;
    for (const auto& line : split(statement, '\n')) {
        plain.append(before(line, "#")).append(" ");
    }
    const bool from = plain.starts_with("from ");
    const std::string base(from ? trim(before(plain.substr(5), " import")) : "");
    if (from && base != ".") {
        add_unique(modules, base);
    }
    for (const auto& item : split(before(after(plain, from ? " import" : "import"), ";"), ',')) {
        if (const Strings parts = words(item, " \t\r()\\*"); !parts.empty()) {
            add_unique(modules, base + (base.empty() || base.ends_with('.') ? "" : ".") + parts[0]);
        }
    }
}

} // namespace

std::string unconditional_imports(std::string_view source) {
    Strings modules;
    std::string_view open_string;
    while (!source.empty()) {
        std::string_view line = before(source, "\n");
        if (open_string.empty() && (line.starts_with("import ") || line.starts_with("from "))) {
            line = contains(before(line, "#"), "(") ? before(source, ")") : line;
            add_statement(line, modules);
        }
        for (size_t at = 0; (at = line.find_first_of("\"'", at)) != std::string_view::npos; ++at) {
            const std::string_view quotes = line.substr(at, 3);
            if ((quotes == R"(""")" || quotes == "'''") && (open_string.empty() || open_string == quotes)) {
                open_string = open_string.empty() ? quotes : "";
                at += 2;
            }
        }
        source.remove_prefix(std::min(source.size(), line.size() + 1));
    }
    return join(modules, " ");
}

std::string assigned_version(std::string_view source, const Strings& names) {
    for (const auto& line : words(source, "\n")) {
        const std::string_view value = trim(after(line, "="), " \r'\"");
        if (has(names, line.substr(0, line.find_first_of(" :="))) && value.find_first_of("123456789") == 0 &&
            value.find_first_not_of("0123456789.") == std::string_view::npos) {
            return std::string(value);
        }
    }
    return {};
}

} // namespace envpack
