#pragma once

#include "binary/binary_facts.hpp"

/// What NVIDIA's libraries say of themselves in their own bytes. Any bytes are safe.
namespace envpack {

/// "2.27.3+cuda11.8", from the line that NCCL prints under NCCL_DEBUG=VERSION. Empty if `strings` lack it.
std::string nccl_version_in(std::string_view strings);

/// Sets `compat_cuda` and `compat_branches` from the note that NVIDIA's container toolkit goes by too. It is
/// JSON, such as {"format":1,"CUDA version":"12.9","driver":[535,550,575]}.
void read_compat_note(std::string_view note, BinaryFacts& facts);

} // namespace envpack
