#include "binary/nvidia_marks.hpp"

#include "base/json.hpp"

namespace envpack {
namespace {

constexpr size_t max_mark_size = 1024;

bool is_dotted_number(std::string_view text) {
    return !text.empty() && text.find_first_not_of("0123456789.") == std::string_view::npos;
}

} // namespace

std::string nccl_version_in(std::string_view strings) {
    constexpr std::string_view lead = "NCCL version ";
    for (std::string_view rest = after(strings, lead); !rest.empty(); rest = after(rest, lead)) {
        const std::string_view version = before(rest.substr(0, max_mark_size), nul);
        if (version.starts_with("2.") && is_ascii(version) && is_dotted_number(after(version, "+cuda"))) {
            return std::string(version);
        }
    }
    return {};
}

void read_compat_note(std::string_view note, BinaryFacts& facts) {
    const std::string_view padded = after(note.substr(0, max_mark_size), "NVIDIA Corporation");
    if (padded.empty()) {
        return;
    }
    const Json json = parse_json_or_null(trim(padded, nul));
    if (!json.is_object()) {
        return;
    }
    const Json& cuda = member_of(json, "CUDA version");
    if (!cuda.is_string() || !is_dotted_number(cuda.get<std::string>())) {
        return;
    }
    facts.compat_cuda = cuda.get<std::string>();
    for (const Json& branch : member_of(json, "driver")) {
        if (branch.is_number_unsigned()) {
            facts.compat_branches.push_back(std::to_string(branch.get<uint64_t>()));
        }
    }
}

} // namespace envpack
