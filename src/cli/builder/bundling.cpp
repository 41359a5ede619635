#include "cli/builder/bundling.hpp"

#include "base/fs.hpp"
#include "base/json.hpp"
#include "cli/offline/checking.hpp"
#include "compose/from_lock.hpp"

#include <cmath>

namespace envpack::cli {
namespace {

/// "4G" is one byte short of 4 GiB, which is the most that FAT32 holds.
uint64_t size_from(const Invocation& invocation, const std::string& option, uint64_t least) {
    if (!invocation.has(option)) {
        return 0;
    }
    const std::string given = invocation.value(option);
    const std::string text = lower(given);
    const std::string number = text.substr(0, text.find_first_not_of("0123456789."));
    const std::string_view unit = trim(std::string_view(text).substr(number.size()));
    const size_t power = unit.empty() || unit == "b" ? 0 : std::string_view("kmgt").find(unit[0]) + 1;
    const bool known = unit.empty() || unit == "b" || (power != 0 && has({"", "b", "ib"}, unit.substr(1)));
    const double size =
        std::strtod(number.c_str(), nullptr) * std::pow(unit.size() == 2 ? 1000 : 1024, power);
    if (!known || size < static_cast<double>(least) || size > 1e15) {
        throw Error(Exit::usage,
                    fmt::format("{} takes a size of at least {}{}, not '{}'", option,
                                least / (least < mib ? kib : mib), least < mib ? 'K' : 'M', given),
                    "K, M and G count in 1024s, and KB, MB and GB in 1000s");
    }
    return static_cast<uint64_t>(size) == 4096 * mib ? 4096 * mib - 1 : static_cast<uint64_t>(size);
}

} // namespace

std::vector<Option> bundling_options(std::vector<Option> own) {
    own.insert(
        own.end(),
        {{"-o,--output", Takes::one, "FILE", "The bundle (default: bundles/NAME.tar.zst)"},
         {"--self-extracting", Takes::nothing, "", "Write one NAME.run, which installs itself"},
         {"--split", Takes::one, "SIZE", "Write parts of at most SIZE, such as 4G for FAT32"},
         {"--max-frame", Takes::one, "SIZE",
          "Compress conda packages that unpack to more than SIZE again, so that many cores can share each"},
         {"--base", Takes::one, "OLD", "Write only what differs from this bundle, or from its index"},
         allow_option()});
    return own;
}

OutputOptions output_options(const Invocation& invocation, const std::string& name) {
    allowed_refusals(invocation);
    OutputOptions output{invocation.value("--output"), invocation.has("--self-extracting"),
                         size_from(invocation, "--split", min_part_size),
                         size_from(invocation, "--max-frame", max_window)};
    if (!invocation.has("--output")) {
        output.file = fmt::format("bundles/{}{}{}", name, invocation.has("--base") ? ".delta" : "",
                                  output.self_extracting ? ".run" : ".tar.zst");
    }
    output.file = fs::absolute(output.file);
    if (invocation.has("--base")) {
        output.base = read_base(invocation.value("--base"), invocation.workers);
        if (fs::real_path(invocation.value("--base")) == fs::real_path(output.file)) {
            throw Error(Exit::usage, fmt::format("cannot write the delta {}: that is its base", output.file),
                        "give -o another name");
        }
    }
    check_output(output);
    return output;
}

void deliver(Invocation& invocation, Draft draft, const OutputOptions& output, const LayerStore& store) {
    audit_draft(draft, allowed_refusals(invocation));
    const WrittenOutput written = write_output(std::move(draft), output, store, invocation.workers);
    invocation.document.update(
        {{"bundle", written.files[0]}, {"files", written.files}, {"id", written.id}, {"size", written.size}});
    if (output.base) {
        invocation.document["changes"] = written.changes;
        invocation.text = fmt::format("Against {}:{}\n", output.base->label,
                                      written.changes.empty() ? " no package changes"
                                                              : indented(join(written.changes, "\n")));
    }
    invocation.text +=
        fmt::format("{} is ready: {}{}\n", written.files[0], human_size(written.size),
                    output.part_size == 0 ? "" : " in " + counted(written.files.size(), "part"));
}

} // namespace envpack::cli
