#pragma once

#include "base/bytes.hpp"
#include "binary/binary_facts.hpp"

namespace envpack {

struct Fatbin {
    GpuCode code;
    /// False only if every container has a cubin that shows no function. A compressed one is not looked into.
    bool may_have_kernels = false;
};

/// Reads the `.nv_fatbin` section that lies at `offset`. Any bytes are safe. The layout, which NVIDIA does
/// not document, is little-endian: containers, one for each source file, with zeros between them.
///
///     container:  u32 0xBA55ED50 | u16 version | u16 header size | u64 size of its entries
///     entry:      u16 kind (1 PTX, 2 cubin) | u16 | u32 header size | u64 payload size | ...
///                 at 24: u16 minor, u16 major version | u32 architecture;  at 40: u64 flags
Fatbin read_fatbin(const ByteSource& file, uint64_t offset, uint64_t size);

/// How much of a library's code one GPU can run, as shares of its containers. A union over containers would
/// promise too much, and an intersection too little.
struct Coverage {
    double native = 0;
    double with_ptx = 0;   ///< also what the driver can compile
    double with_newer = 0; ///< also what a newer driver could
};

/// `driver_cuda` may be empty, for a driver that is new enough.
Coverage coverage(const GpuCode& code, std::string_view capability, std::string_view driver_cuda);

/// The oldest CUDA whose driver runs some of the code on that GPU, and at least `share` of it, by compiling
/// its PTX. Empty if no PTX does that.
std::string cuda_to_compile(const GpuCode& code, std::string_view capability, double share);

/// The oldest CUDA that any of its PTX came from. Empty if it has no PTX.
std::string cuda_of_its_ptx(const GpuCode& code);
/// The first major version of CUDA that has all of its architectures. Empty if CUDA 10 has them.
std::string cuda_of_its_architectures(const GpuCode& code);

/// The compute capabilities for which at least `share` of the containers have a cubin, lowest first.
Strings native_capabilities(const GpuCode& code, double share);

/// Whether it was packed with `nvcc --compress-mode`, which older drivers cannot unpack.
bool uses_zstd(const GpuCode& code);

/// A key of `GpuCode`, without its mark of that packing.
std::string_view without_compression(std::string_view architectures);

} // namespace envpack
