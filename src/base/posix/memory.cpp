#include "base/memory.hpp"

#include "base/bytes.hpp"

#include <cstdlib>

#include <sys/mman.h>

namespace envpack {

void* allocate_in_huge_pages(size_t size) {
    constexpr size_t huge_page = 2 * mib;
    if (size < huge_page) {
        return std::malloc(size);
    }
    void* memory = nullptr;
    if (posix_memalign(&memory, huge_page, size) != 0) {
        return std::malloc(size);
    }
    madvise(memory, size, MADV_HUGEPAGE);
    return memory;
}

} // namespace envpack
