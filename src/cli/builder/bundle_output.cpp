#include "cli/builder/bundle_output.hpp"

#include "base/fs.hpp"
#include "base/json.hpp"
#include "base/report.hpp"
#include "cli/builder/rehearsal_steps.hpp"
#include "cli/offline/shared_options.hpp"
#include "compose/draft_audit.hpp"
#include "compose/own_outputs.hpp"
#include "compose/target_files.hpp"
#include "fetch/cache_leftovers.hpp"

#include <cmath>

namespace envpack::cli {
namespace {

constexpr double largest_size = 1e15;
constexpr uint64_t four_gib = 4096 * mib;

/// How many bytes a lower-case unit is: "k" and "kib" are 1024, and "kb" is 1000.
std::optional<double> bytes_per(std::string_view unit) {
    if (unit.empty() || unit == "b") {
        return 1;
    }
    const size_t position = std::string_view("kmgt").find(unit[0]);
    const std::string_view ending = unit.substr(1);
    if (position == std::string_view::npos || !has({"", "b", "ib"}, ending)) {
        return std::nullopt;
    }
    const int base = ending == "b" ? 1000 : 1024;
    return std::pow(base, position + 1);
}

/// The bytes in a size such as "1.5G"; nothing if its unit is unknown.
std::optional<double> parse_size(std::string_view given) {
    const std::string text = lower(given);
    const std::string number = text.substr(0, text.find_first_not_of("0123456789."));
    const std::string unit = text.substr(number.size());
    const std::optional<double> factor = bytes_per(trim(unit));
    if (!factor) {
        return std::nullopt;
    }
    return std::strtod(number.c_str(), nullptr) * *factor;
}

/// "16K" or "32M", as a user would type it.
std::string typed_size(uint64_t bytes) {
    return bytes < mib ? fmt::format("{}K", bytes / kib) : fmt::format("{}M", bytes / mib);
}

/// 0 if the option is not given. "4G" is one byte short of 4 GiB, which is the most that FAT32 holds.
uint64_t size_of_option(const Invocation& invocation, const std::string& option, uint64_t least) {
    if (!invocation.has(option)) {
        return 0;
    }
    const std::string given = invocation.value(option);
    const std::optional<double> size = parse_size(given);
    if (!size || *size < static_cast<double>(least) || *size > largest_size) {
        throw Error(Exit::usage,
                    fmt::format("{} takes a size of at least {}, not '{}'", option, typed_size(least), given),
                    "K, M and G count in 1024s, and KB, MB and GB in 1000s");
    }
    const auto bytes = static_cast<uint64_t>(*size);
    return bytes == four_gib ? four_gib - 1 : bytes;
}

std::string default_bundle_file(const Invocation& invocation, const std::string& name,
                                const Platform& platform) {
    const std::string_view delta = invocation.has("--base") ? ".delta" : "";
    std::string_view extension = ".tar.zst";
    if (invocation.has("--self-extracting")) {
        extension = platform.is_windows() ? ".exe" : ".run";
    }
    // With --platform, one manifest makes several bundles.
    const bool names_platform = invocation.has("--platform") && &platform != &native_platform();
    const std::string stem = names_platform ? fmt::format("{}-{}", name, platform.subdir) : name;
    return fmt::format("{}/{}{}{}", default_output_folder, stem, delta, extension);
}

void report_delta(Invocation& invocation, const DeltaBase& base, const Strings& changes) {
    const std::string listed = changes.empty() ? " no package changes" : indented(join(changes, "\n"));
    invocation.document["changes"] = changes;
    invocation.text = fmt::format("Against {}:{}\n", base.label, listed);
}

void report_written(Invocation& invocation, const OutputOptions& output, const WrittenOutput& written) {
    invocation.document.update(
        {{"bundle", written.files[0]}, {"files", written.files}, {"id", written.id}, {"size", written.size}});
    if (output.base) {
        report_delta(invocation, *output.base, written.changes);
    }
    std::string size = human_size(written.size);
    if (output.part_size != 0) {
        size += " in " + counted(written.files.size(), "part");
    }
    invocation.text += fmt::format("{} is ready: {}\n", written.files[0], size);
    if (output.platform != &native_platform() && !output.self_extracting && !output.base) {
        const std::string installer = require_offline_program(*output.platform);
        invocation.document["installer"] = installer;
        invocation.text +=
            fmt::format("Carry it with the installer for {}: {}\n", output.platform->subdir, installer);
    }
}

void rehearse_draft(Invocation& invocation, const Draft& draft, const BundleSource& source) {
    if (invocation.has("--no-rehearse")) {
        return;
    }
    const Plan plan = draft.plan();
    const Rehearsed bundle{
        .index = draft.index, .plan = plan, .files = [&] { return std::vector<Strings>{source()}; }};
    RehearsalOptions options = rehearsal_options(invocation);
    options.server = draft.index.target.inventory;
    const Rehearsal rehearsal =
        rehearse_and_enforce(invocation, bundle, options, "build " + draft.index.name);
    if (rehearsal.has_run) {
        report::step("Rehearsed: " + rehearsal_summary(rehearsal));
    }
}

} // namespace

Options with_output_options(const Options& own) {
    const Options shared{
        value_option("-o,--output", file_value(), "The bundle (default: bundles/NAME.tar.zst)"),
        flag("--self-extracting", "Write one NAME.run, which installs itself"),
        value_option("--split", text_value("SIZE"), "Write parts of at most SIZE, such as 4G for FAT32"),
        value_option(
            "--max-frame", text_value("SIZE"),
            "Compress conda packages that unpack to more than SIZE again, so that many cores can share each"),
        value_option("--base", file_value("OLD"),
                     "Write only what differs from this bundle, or from its index"),
        allow_option(),
        flag("--no-rehearse", "Do not install the bundle in a sandbox and run its checks first"),
    };
    return concatenated(concatenated(own, shared), rehearsal_flags());
}

OutputOptions output_options(const Invocation& invocation, const std::string& name,
                             const Platform& platform) {
    allowed_refusals(invocation); // only to refuse a misspelt --allow before the long work
    for (const Option& option : rehearsal_flags()) {
        if (invocation.has("--no-rehearse") && invocation.has(option.long_name())) {
            throw Error(Exit::usage,
                        option.long_name() + " needs the rehearsal, which --no-rehearse turns off",
                        "leave one of them out");
        }
    }
    OutputOptions output{
        .file = invocation.value_or("--output", default_bundle_file(invocation, name, platform)),
        .platform = &platform,
        .self_extracting = invocation.has("--self-extracting"),
        .part_size = size_of_option(invocation, "--split", min_part_size),
        .max_frame = size_of_option(invocation, "--max-frame", max_window),
    };
    output.file = fs::absolute(output.file);
    if (invocation.has("--base")) {
        output.base = read_base(invocation.value("--base"), invocation.workers);
    }
    check_output(output);
    remove_cache_leftovers();
    return output;
}

void audit_and_write(Invocation& invocation, Draft draft, const OutputOptions& output,
                     const LayerStore& store) {
    audit_draft(draft, allowed_refusals(invocation));
    const Approval approve = [&](const Draft& finished, const BundleSource& source) {
        rehearse_draft(invocation, finished, source);
    };
    const WrittenOutput written = write_output(std::move(draft), output, store, invocation.workers, approve);
    report_written(invocation, output, written);
}

} // namespace envpack::cli
