#pragma once

#include <cstddef>

namespace envpack {

/// Like `std::malloc`, but asks the kernel to keep a large block in huge pages. `std::free` releases it.
void* allocate_in_huge_pages(size_t size);

} // namespace envpack
