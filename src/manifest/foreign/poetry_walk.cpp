#include "manifest/foreign/poetry_walk.hpp"

#include "manifest/foreign/poetry_constraint.hpp"
#include "manifest/version.hpp"
#include "package/metadata.hpp"

#include <algorithm>
#include <map>

namespace envpack {
namespace {

bool meets_poetry_constraint(std::string_view version, std::string_view constraint) {
    return std::ranges::any_of(poetry_specifiers(constraint),
                               [&](const auto& specifier) { return version_meets(version, specifier); });
}

/// The names that the selected extras list, each of which is written as "name (>=1.0)".
Strings names_under_extras(const Yaml& extras, const Strings& selected) {
    Strings names;
    for (const Yaml& extra : extras.entries()) {
        if (!has(selected, normal_name(extra.key()))) {
            continue;
        }
        for (const auto& line : extra.texts()) {
            names.push_back(normal_name(line.substr(0, line.find_first_of(" ([;<>=!~@"))));
        }
    }
    return names;
}

/// What the packages that were reached ask of one other.
struct PoetryDemand {
    Strings constraints;
    Strings extras;
    std::string origin;

    bool operator==(const PoetryDemand&) const = default;
};
using PoetryDemands = std::map<std::string, PoetryDemand>;

bool applies(const Yaml& dependency, const MarkerEnvironment& environment) {
    const std::string platform = dependency["platform"].text();
    const bool is_for_platform =
        platform.empty() ||
        marker_holds(fmt::format("sys_platform == '{}'", platform), environment, dependency.origin());
    return is_for_platform && meets_poetry_constraint(environment.python, dependency["python"].text()) &&
           marker_holds(dependency["markers"].text(), environment, dependency.origin());
}

/// Adds one table of dependencies. `optional` names those that the extras of `environment` bring.
void add_demands(PoetryDemands& demands, const Yaml& table, const Strings& optional,
                 const MarkerEnvironment& environment) {
    for (const Yaml& entry : table.entries()) {
        const std::string name = normal_name(entry.key());
        for (const Yaml& dependency : entry.items()) {
            const bool is_table = dependency.is_mapping();
            const bool is_left_out =
                is_table && dependency["optional"].text() == "true" && !has(optional, name);
            if (name == "python" || is_left_out || (is_table && !applies(dependency, environment))) {
                continue;
            }
            PoetryDemand& demand = demands[name];
            demand.origin = dependency.origin();
            add_unique(demand.constraints, is_table ? dependency["version"].text() : dependency.text());
            for (const auto& extra : is_table ? dependency["extras"].texts() : Strings()) {
                add_unique(demand.extras, normal_name(extra));
            }
        }
    }
}

/// The newest locked version that meets all the constraints, where a lock has several.
std::optional<Yaml> package_for(const std::string& name, const PoetryDemand& demand,
                                const std::multimap<std::string, Yaml>& by_name, const std::string& python) {
    const auto [first, last] = by_name.equal_range(name);
    if (by_name.count(name) == 1) {
        return first->second;
    }
    std::optional<Yaml> best;
    for (auto entry = first; entry != last; ++entry) {
        const Yaml& package = entry->second;
        const std::string version = package["version"].text();
        const auto is_met = [&](const auto& constraint) {
            return meets_poetry_constraint(version, constraint);
        };
        const bool fits = std::ranges::all_of(demand.constraints, is_met) &&
                          meets_poetry_constraint(python, package["python-versions"].text());
        if (fits && (!best || is_older((*best)["version"].text(), version))) {
            best = package;
        }
    }
    return best;
}

} // namespace

std::vector<Yaml> poetry_tables(const Yaml& pyproject, const ProjectSource& source) {
    const Yaml poetry = pyproject["tool"]["poetry"];
    std::vector<Yaml> tables{poetry["dependencies"]};
    for (const auto& group : source.groups) {
        tables.push_back(poetry["group"][group]["dependencies"]);
    }
    if (has(source.groups, "dev")) {
        tables.push_back(poetry["dev-dependencies"]);
    }
    return tables;
}

std::vector<Yaml> walk_poetry_lock(const std::vector<Yaml>& packages, const Yaml& pyproject,
                                   const ProjectSource& source, const MarkerEnvironment& environment) {
    std::multimap<std::string, Yaml> by_name;
    for (const Yaml& package : packages) {
        by_name.emplace(normal_name(package["name"].text()), package);
    }
    PoetryDemands of_project;
    const Strings optional = names_under_extras(pyproject["tool"]["poetry"]["extras"], source.extras);
    for (const Yaml& table : poetry_tables(pyproject, source)) {
        add_demands(of_project, table, optional, environment);
    }

    // A later constraint may change the choice between two versions, so each round starts from the project.
    PoetryDemands demands = of_project;
    std::vector<Yaml> reached;
    for (size_t round = 0; round <= 2 * packages.size(); ++round) {
        PoetryDemands next = of_project;
        reached.clear();
        for (const auto& [name, demand] : demands) {
            if (const std::optional<Yaml> package = package_for(name, demand, by_name, environment.python)) {
                MarkerEnvironment with_extras = environment;
                with_extras.extras = demand.extras;
                add_demands(next, (*package)["dependencies"],
                            names_under_extras((*package)["extras"], demand.extras), with_extras);
                reached.push_back(*package);
            }
        }
        if (next == demands) {
            break;
        }
        demands = next;
    }
    for (const auto& [name, demand] : demands) {
        // Until Poetry 1.2, these were never locked.
        const bool may_be_absent = has({"pip", "setuptools", "wheel", "distribute"}, name);
        if (!may_be_absent && !package_for(name, demand, by_name, environment.python)) {
            throw mistake(demand.origin,
                          fmt::format("poetry.lock has no version of {} for this, on Python {}", name,
                                      environment.python),
                          "run `poetry lock` again");
        }
    }
    return reached;
}

} // namespace envpack
