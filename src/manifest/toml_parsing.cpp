#include "manifest/toml_library.hpp"
#include "manifest/yaml.hpp"

namespace envpack {
namespace {

/// A moment is given by its day alone.
std::string toml_scalar(const toml::node& node) {
    if (node.is_boolean()) {
        return node.value_or(false) ? "true" : "false";
    }
    if (node.is_integer()) {
        return std::to_string(node.value_or(int64_t{0}));
    }
    if (node.is_floating_point()) {
        return fmt::format("{}", node.value_or(0.0));
    }
    if (const auto* moment = node.as_date_time()) {
        const toml::date day = moment->get().date;
        return fmt::format("{:04}-{:02}-{:02}", day.year, day.month, day.day);
    }
    return node.value_or(std::string());
}

} // namespace

class Yaml::FromToml {
public:
    explicit FromToml(const std::string& file) : m_file(std::make_shared<const std::string>(file)) {}

    Yaml convert(const toml::node& node, std::string_view key, size_t depth) const {
        Yaml value;
        value.m_file = m_file;
        value.m_key = key;
        value.m_line = std::max<size_t>(node.source().begin.line, 1);
        if (depth > max_depth) {
            throw value.error(fmt::format("it nests deeper than the limit of {}", max_depth));
        }
        std::vector<Yaml> children;
        if (const toml::table* table = node.as_table()) {
            value.m_kind = Kind::mapping;
            for (const auto& [name, child] : *table) {
                children.push_back(convert(child, name.str(), depth + 1));
            }
        } else if (const toml::array* array = node.as_array()) {
            value.m_kind = Kind::list;
            for (const toml::node& child : *array) {
                children.push_back(convert(child, key, depth + 1));
            }
        } else {
            value.m_kind = Kind::scalar;
            value.m_text = toml_scalar(node);
            return value;
        }
        value.m_children = std::make_shared<const std::vector<Yaml>>(std::move(children));
        return value;
    }

private:
    std::shared_ptr<const std::string> m_file;
};

Yaml Yaml::parse_toml(const std::string& text, const std::string& file) {
    try {
        return FromToml(file).convert(toml::parse(without_foreign_comments(text, file)), "", 0);
    } catch (const toml::parse_error& problem) {
        throw mistake(origin_of(file, problem.source().begin.line),
                      fmt::format("this is not TOML: {}", problem.description()));
    }
}

} // namespace envpack
