#include "fetch/cache.hpp"

#include "base/json.hpp"
#include "cli/command.hpp"
#include "cli/table.hpp"

namespace envpack::cli {
namespace {

constexpr uint64_t max_days_kept = 36500;

struct CacheOptions {
    Cache::Use use = Cache::Use::build;
    uint64_t days_kept = 0;
};

Error cache_usage_error() {
    return {Exit::usage, "cache takes `info`, or `prune` with or without --older-than DAYS",
            "see `envpack cache --help`"};
}

CacheOptions cache_options(const Invocation& invocation) {
    const std::string action = invocation.value("action");
    if (!has({"", "info", "prune"}, action)) {
        throw cache_usage_error();
    }
    CacheOptions options;
    if (action == "prune" || invocation.has("--prune")) {
        options.use = Cache::Use::prune;
    }
    if (invocation.has("--older-than")) {
        const std::optional<uint64_t> days = parse_number(invocation.value("--older-than"));
        if (options.use != Cache::Use::prune || !days || *days > max_days_kept) {
            throw cache_usage_error();
        }
        options.days_kept = *days;
    }
    return options;
}

void report_freed(Invocation& invocation, const Cache::Usage& freed) {
    invocation.document["freed"] = freed.size;
    invocation.text = fmt::format("Freed {}\n", human_size(freed.size));
}

void report_cache_size(Invocation& invocation, const Cache& cache) {
    Rows rows;
    uint64_t total = 0;
    for (const auto& part : Cache::parts()) {
        const uint64_t size = cache.usage(part).size;
        invocation.document["parts"][part] = size;
        rows.push_back({part, size_cell(size)});
        total += size;
    }
    invocation.document.update({{"folder", cache.root()}, {"size", total}});
    invocation.text += fmt::format("{} holds {}\n{}", cache.root(), human_size(total), format_table(rows));
}

Exit run_cache(Invocation& invocation) {
    const CacheOptions options = cache_options(invocation);
    const Cache cache(options.use);
    if (options.use == Cache::Use::prune) {
        const Cache::Usage freed = cache.prune(options.days_kept);
        report_freed(invocation, freed);
    }
    report_cache_size(invocation, cache);
    return Exit::ok;
}

} // namespace

Command cache_command() {
    const Options options{
        optional_positional("action", choice_value({"info", "prune"}),
                            "Show the size (the default), or remove entries"),
        flag("--prune", "The same as `prune`"),
        value_option("--older-than", text_value("DAYS"), "Keep what a build has used within DAYS"),
    };
    return {
        .name = "cache",
        .summary = "Show the cache's size, or prune it",
        .example = "prune --older-than 30",
        .options = options,
        .run = run_cache,
        .output = Output::data,
    };
}

} // namespace envpack::cli
