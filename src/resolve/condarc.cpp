#include "resolve/condarc.hpp"

#include "base/fs.hpp"
#include "base/path.hpp"
#include "base/report.hpp"
#include "fetch/redaction.hpp"
#include "fetch/url.hpp"
#include "fetch/url_parts.hpp"
#include "manifest/user_text.hpp"
#include "resolve/solver.hpp"

#include <algorithm>

namespace envpack {
namespace {

struct Condarc {
    std::string file;
    bool is_readable = true; ///< by micromamba
};

std::vector<Condarc> files_of_micromamba(const std::string& micromamba) {
    const ProcessResult listing = run_process({.arguments = {micromamba, "config", "sources"}});
    std::vector<Condarc> files;
    for (const auto& line : words(listing.out, "\n")) {
        const std::string_view listed_file = trim(before(line, " (invalid)"));
        const std::string file = url::locate(listed_file, "/");
        if (fs::exists(file)) {
            files.push_back({.file = file, .is_readable = !line.ends_with("(invalid)")});
        }
    }
    return files;
}

/// Those in the root of the user's conda, which micromamba finds only while that root is active.
Strings files_of_conda_root() {
    Strings files;
    for (const char* name : {"CONDA_EXE", "MAMBA_EXE"}) {
        const std::string program = variable(name);
        const std::string root(path::parent(path::parent(program)));
        if (!program.starts_with('/')) {
            continue;
        }
        Strings names{".condarc", "condarc", ".mambarc"};
        for (const auto& part : fs::list_if_folder(path::join(root, "condarc.d"))) {
            if (part.ends_with(".yml") || part.ends_with(".yaml")) {
                names.insert(names.begin(), "condarc.d/" + part);
            }
        }
        for (const auto& one : names) {
            if (fs::exists(path::join(root, one))) {
                add_unique(files, path::join(root, one));
            }
        }
    }
    return files;
}

/// The first has the last word.
std::vector<Condarc> condarc_files(const std::string& micromamba) {
    std::vector<Condarc> files = files_of_micromamba(micromamba);
    auto place =
        std::ranges::find_if(files, [](const Condarc& one) { return one.file.starts_with("/etc/"); });
    for (const auto& file : files_of_conda_root()) {
        if (std::ranges::find(files, file, &Condarc::file) == files.end()) {
            place = std::next(files.insert(place, {.file = file}));
        }
    }
    return files;
}

Json read_conda_settings(const std::string& micromamba, const std::vector<Condarc>& files,
                         Defaults defaults) {
    Strings arguments{micromamba, "config", "list", "--json"};
    if (defaults == Defaults::with) {
        arguments.emplace_back("--all");
    }
    for (const Condarc& condarc : files) {
        if (condarc.is_readable) {
            append(arguments, {"--rc-file", condarc.file});
        }
    }
    const ProcessResult outcome = run_process({.arguments = arguments});
    if (!outcome.ok()) {
        for (const Condarc& condarc : files) { // it cannot print other bytes as JSON
            require_utf8_before_comments(read_user_text(condarc.file), condarc.file);
        }
        throw Error(Exit::failure,
                    "cannot read the conda configuration: micromamba " +
                        url::redacted_text(outcome.summary(5)),
                    "check .condarc with `micromamba config list`");
    }
    return parse_json(outcome.out, "the output of `micromamba config list`", Exit::failure);
}

/// The text of all the .condarc files. Warns of those that micromamba cannot read.
std::string condarc_text(const std::vector<Condarc>& files) {
    std::string text;
    for (const Condarc& condarc : files) {
        text += read_user_text(condarc.file) + "\n";
        if (!condarc.is_readable) {
            report::warn(fmt::format("micromamba cannot read {}, so it is ignored", condarc.file),
                         "check its YAML");
        }
    }
    return text;
}

/// Every URL in the configuration, as the user wrote it. One that ends a YAML {mapping} keeps the brace,
/// since it cannot be told from the end of a ${VARIABLE}.
Strings written_urls(const std::vector<Condarc>& files) {
    std::string text = url::with_braced_variables(condarc_text(files));
    for (const auto& [name, value] : current_variables()) {
        if (name.starts_with("CONDA_") || name.starts_with("MAMBA_")) {
            text += value + "\n";
        }
    }
    Strings urls = words(text, " \t\n\"',[]");
    std::erase_if(urls, [](const std::string& word) { return !contains(word, "://"); });
    return urls;
}

/// Without the login and whatever follows a "/t/", where micromamba prints stars.
std::string without_starred_parts(std::string_view location) {
    url::Parts parts = url::Parts::of(location);
    parts.login.clear();
    Strings names = split(parts.path, '/');
    for (size_t i = 1; i < names.size(); ++i) {
        if (names[i - 1] == "t") {
            names[i].clear();
        }
    }
    parts.path = join(names, "/");
    return parts.text();
}

/// Whether micromamba changed the URL `written` into `printed`.
bool is_printed_form(const std::string& printed, const std::string& written) {
    const bool has_values = !url::variables_in(written).empty() && url::can_expand(written);
    const std::string plain = without_starred_parts(has_values ? url::expand(written) : written);
    return plain != written && trim(plain, "/}") == trim(without_starred_parts(printed), "/");
}

std::string_view without_yaml_brace(std::string_view written_url) {
    return contains(written_url, "${") ? written_url : trim(written_url, "}");
}

/// micromamba prints passwords as stars, and variables as their values. Both are put back as written.
void restore_urls(Json& value, const Strings& written) {
    if (value.is_structured()) {
        for (Json& child : value) {
            restore_urls(child, written);
        }
    } else if (value.is_string()) {
        for (const auto& original : written) {
            if (is_printed_form(value.get<std::string>(), original)) {
                value = without_yaml_brace(original);
            }
        }
    }
}

} // namespace

Json conda_settings(Defaults defaults) {
    const std::optional<std::string> micromamba = find_solver("micromamba");
    if (!micromamba) {
        return Json::object();
    }
    const std::vector<Condarc> files = condarc_files(*micromamba);
    Json values = read_conda_settings(*micromamba, files, defaults);
    restore_urls(values, written_urls(files));
    return values;
}

} // namespace envpack
