#include "base/memory.hpp"

#include "base/bytes.hpp"

#include <cstdlib>

#include <malloc.h>
#include <pthread.h>
#include <sys/mman.h>

#if !__GLIBC_PREREQ(2, 18)
// The release archive is linked with glibc 2.17. Its program finds this when it runs on a later one.
extern "C" [[gnu::weak]] int pthread_setattr_default_np(const pthread_attr_t* attributes);
#endif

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

size_t find_bytes(std::string_view bytes, std::string_view needle) {
    const void* match = memmem(bytes.data(), bytes.size(), needle.data(), needle.size());
    if (match == nullptr) {
        return std::string_view::npos;
    }
    return static_cast<size_t>(static_cast<const char*>(match) - bytes.data());
}

void reserve_few_addresses(unsigned jobs) {
    constexpr unsigned jobs_per_heap = 4; // glibc reserves 64 MiB for each heap but the first
    mallopt(M_ARENA_MAX, static_cast<int>(1 + (jobs / jobs_per_heap)));

#if !__GLIBC_PREREQ(2, 18)
    if (pthread_setattr_default_np == nullptr) {
        return;
    }
#endif
    // A thread's stack is otherwise as large as `ulimit -s`, which clusters often set to gigabytes.
    constexpr size_t stack_size = 4 * mib;
    pthread_attr_t attributes;
    if (pthread_attr_init(&attributes) == 0) {
        pthread_attr_setstacksize(&attributes, stack_size);
        pthread_setattr_default_np(&attributes);
        pthread_attr_destroy(&attributes);
    }
}

} // namespace envpack
