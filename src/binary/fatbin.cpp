#include "binary/fatbin.hpp"

#include "known/drivers.hpp"

#include <algorithm>

#include <fmt/core.h>

namespace envpack {
namespace {

constexpr uint32_t container_magic = 0xBA55ED50;
constexpr uint64_t container_header = 16;
constexpr uint64_t entry_header = 64; // at least
constexpr size_t max_kinds = 4096;
constexpr size_t max_fatbin_entries = 256; // in one container; real ones have about a dozen

std::string describe_container(const ByteSource& file, uint64_t at, uint64_t end) {
    Strings targets;
    bool zstd = false;
    while (end - at >= entry_header && targets.size() < max_fatbin_entries) {
        const std::string header = file.slice(at, entry_header);
        const auto kind = load<uint16_t>(header, 0);
        const uint64_t header_size = load<uint32_t>(header, 4);
        const auto payload_size = load<uint64_t>(header, 8);
        const auto flags = load<uint64_t>(header, 40);
        if (header_size < entry_header || header_size > end - at || payload_size > end - at - header_size) {
            break;
        }
        const std::string target = fmt::format("{}{}", load<uint32_t>(header, 28),
                                               (flags & 0x100000U) != 0   ? "a"
                                               : (flags & 0x200000U) != 0 ? "f"
                                                                          : "");
        if (kind == 1) {
            targets.push_back(
                fmt::format("ptx_{}:{}.{}", target, load<uint16_t>(header, 26), load<uint16_t>(header, 24)));
        } else if (kind == 2) {
            targets.push_back("sm_" + target);
        }
        zstd = zstd || (flags & 0x8000U) != 0;
        at += header_size + payload_size;
    }
    std::sort(targets.begin(), targets.end());
    return join(targets, " ") + (zstd && !targets.empty() ? " zstd" : "");
}

uint64_t architecture_of(std::string_view target) {
    return parse_number(trim(before(after(target, "_"), ":"), "af")).value_or(0);
}

/// Whether code for `target` suits the GPU. A cubin serves its own major version from its minor upwards, and
/// plain PTX every later GPU. The suffix "f" keeps PTX to the major version too, and "a" means exactly that
/// GPU.
bool suits(std::string_view target, uint64_t gpu) {
    const uint64_t architecture = architecture_of(target);
    const std::string_view name = before(target, ":");
    if (name.ends_with('a')) {
        return architecture == gpu;
    }
    return architecture != 0 && architecture <= gpu &&
           (architecture / 10 == gpu / 10 || (name.starts_with("ptx") && !name.ends_with('f')));
}

double total_of(const GpuCode& code) {
    double total = 0;
    for (const auto& kind : code) {
        total += static_cast<double>(kind.second);
    }
    return std::max(total, 1.0);
}

} // namespace

GpuCode read_fatbin(const ByteSource& file, uint64_t offset, uint64_t size) {
    GpuCode code;
    const uint64_t end = offset + std::min(size, UINT64_MAX - offset);
    for (uint64_t at = offset; end - at >= container_header && code.size() < max_kinds;) {
        const std::string header = file.slice(at, container_header);
        if (header.size() < container_header) {
            break;
        }
        if (load<uint64_t>(header) == 0) {
            at += 8;
            continue;
        }
        const auto length = load<uint64_t>(header, 8);
        at += container_header;
        if (load<uint32_t>(header) != container_magic || length > end - at) {
            break;
        }
        if (const std::string kind = describe_container(file, at, at + length); !kind.empty()) {
            ++code[kind];
        }
        at += std::min(end - at, (length + 7) / 8 * 8);
    }
    return code;
}

Coverage coverage(const GpuCode& code, std::string_view capability, std::string_view driver_cuda) {
    const uint64_t gpu = parse_number(replace_all(capability, ".", "")).value_or(0);
    const double total = total_of(code);
    Coverage result;
    for (const auto& [kind, count] : code) {
        bool cubin = false;
        bool compilable = false;
        bool any = false;
        for (const auto& target : words(kind)) {
            if (suits(target, gpu)) {
                any = true;
                cubin = cubin || target.starts_with("sm_");
                compilable = compilable || driver_cuda.empty() ||
                             compare_versions(cuda_of_ptx(after(target, ":")), driver_cuda) <= 0;
            }
        }
        const double share = static_cast<double>(count) / total;
        result.native += cubin ? share : 0;
        result.with_ptx += cubin || compilable ? share : 0;
        result.with_newer += any ? share : 0;
    }
    return result;
}

Strings native_capabilities(const GpuCode& code, double share) {
    std::map<uint64_t, double> counts;
    for (const auto& [kind, count] : code) {
        for (const auto& target : words(kind)) {
            if (target.starts_with("sm_")) {
                counts[architecture_of(target)] += static_cast<double>(count);
            }
        }
    }
    Strings capabilities;
    for (const auto& [architecture, count] : counts) {
        if (count >= share * total_of(code)) {
            capabilities.push_back(fmt::format("{}.{}", architecture / 10, architecture % 10));
        }
    }
    return capabilities;
}

bool uses_zstd(const GpuCode& code) {
    return std::any_of(code.begin(), code.end(),
                       [](const auto& kind) { return kind.first.ends_with(" zstd"); });
}

} // namespace envpack
