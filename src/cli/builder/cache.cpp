#include "fetch/cache.hpp"

#include "base/json.hpp"
#include "cli/command.hpp"
#include "cli/table.hpp"

namespace envpack::cli {
namespace {

Exit run_cache(Invocation& invocation) {
    const std::string action = invocation.value("action");
    const auto days = invocation.has("--older-than") ? parse_number(invocation.value("--older-than")) : 0;
    const bool prune = action == "prune" || invocation.has("--prune");
    if (!has({"", "info", "prune"}, action) || !days || *days > 36500 ||
        (invocation.has("--older-than") && !prune)) {
        throw Error(Exit::usage, "cache takes `info`, or `prune` with or without --older-than DAYS",
                    "see `envpack cache --help`");
    }
    const Cache cache(prune ? Cache::Use::prune : Cache::Use::build);
    if (prune) {
        const Cache::Usage freed = cache.prune(*days);
        invocation.document["freed"] = freed.size;
        invocation.text = fmt::format("Freed {}\n", human_size(freed.size));
    }
    std::vector<Strings> rows;
    uint64_t total = 0;
    for (const auto& part : Cache::parts()) {
        const uint64_t size = cache.usage(part).size;
        invocation.document["parts"][part] = size;
        rows.push_back({part, fmt::format("{:>9}", human_size(size))});
        total += size;
    }
    invocation.document.update({{"folder", cache.root()}, {"size", total}});
    invocation.text += fmt::format("{} holds {}\n{}", cache.root(), human_size(total), format_table(rows));
    return Exit::ok;
}

} // namespace

Command cache_command() {
    return {"cache",
            "Show the cache's size, or prune it",
            "prune --older-than 30",
            {{"action", Takes::one, "info|prune", "Show the size (the default), or remove entries"},
             {"--prune", Takes::nothing, "", "The same as `prune`"},
             {"--older-than", Takes::one, "DAYS", "Keep what a build has used within DAYS"}},
            run_cache,
            Output::data};
}

} // namespace envpack::cli
