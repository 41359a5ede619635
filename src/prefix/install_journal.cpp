#include "prefix/install_journal.hpp"

#include "base/file.hpp"
#include "base/json.hpp"

namespace envpack {

std::string encode_install_journal(const InstallJournal& journal) {
    Json json{{"names", Json::array()}, {"scripts", journal.runs_scripts}};
    for (const auto& name : journal.names) {
        json["names"].push_back(escape_bytes(name));
    }
    return dump_json(json);
}

InstallJournal read_install_journal(const std::string& file) {
    return read_json(read_file(file), file, Exit::damaged, [](const Json& json) {
        InstallJournal journal;
        for (const auto& name : strings_at(json, "names")) {
            journal.names.push_back(percent_decode(name));
        }
        journal.runs_scripts = json.value("scripts", false);
        return journal;
    });
}

} // namespace envpack
