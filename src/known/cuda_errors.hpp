#pragma once

#include <cstdint>
#include <string_view>

/// What CUDA's errors mean, and what to do about them. The stub of libcuda cannot name its own errors, so
/// envpack has its own table.
namespace envpack {

constexpr uint64_t cuda_status_stub_library = 34;
constexpr uint64_t cuda_status_no_device = 100;

struct CudaError {
    uint64_t status = 0;
    std::string_view meaning;
    std::string_view phrase; ///< what frameworks' messages for this error contain
    std::string_view hint;
};

/// Null unless the status is in the table.
const CudaError* find_cuda_error(uint64_t status);

/// The remedy for an error that CUDA, or a framework on it, has put into words. Empty if it is not known.
std::string_view remedy_for_cuda_message(std::string_view message);

} // namespace envpack
