#pragma once

#include <cstddef>
#include <string_view>

namespace envpack {

/// Like `std::malloc`, but asks the kernel to keep a large block in huge pages. `std::free` releases it.
void* allocate_in_huge_pages(size_t size);

/// Like `string_view::find`, which would stop at every slash of a large library, but it skips ahead.
size_t find_bytes(std::string_view bytes, std::string_view needle);

/// Keeps threads from reserving addresses that they may never use, which `ulimit -v` counts. They then share
/// a few heaps and have smaller stacks. `jobs` is how many will be busy at once.
void reserve_few_addresses(unsigned jobs);

} // namespace envpack
