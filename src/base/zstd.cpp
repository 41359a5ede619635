#include "base/zstd.hpp"

#include "base/error.hpp"

#include <memory>

#include <sys/mman.h>

#define ZSTD_STATIC_LINKING_ONLY // for the allocator; every shared libzstd has those calls too
#include <zstd.h>

namespace envpack::zstd {
namespace {

size_t checked(size_t result) {
    if (ZSTD_isError(result) != 0) {
        throw Error(Exit::damaged, fmt::format("zstd reports: {}", ZSTD_getErrorName(result)));
    }
    return result;
}

/// zstd jumps about in its window and tables. With those in huge pages, an install takes a sixth less CPU
/// time.
void* allocate(void* /*state*/, size_t size) {
    constexpr size_t huge_page = 2 * mib;
    void* memory = nullptr;
    if (size < huge_page || posix_memalign(&memory, huge_page, size) != 0) {
        return std::malloc(size);
    }
    madvise(memory, size, MADV_HUGEPAGE);
    return memory;
}

constexpr ZSTD_customMem allocator{allocate, [](void* /*state*/, void* memory) { std::free(memory); },
                                   nullptr};

class Decoder {
public:
    Decoder(Chunks input, int max_window_log) : m_next(std::move(input)) {
        if (!m_context) {
            throw std::bad_alloc();
        }
        checked(ZSTD_DCtx_setParameter(m_context.get(), ZSTD_d_windowLogMax, max_window_log));
    }

    std::string_view next() {
        ZSTD_outBuffer output{m_buffer.get(), buffer_size, 0};
        while (output.pos < output.size) {
            if (m_input.pos == m_input.size && !m_holds_output) {
                const std::string_view chunk = m_ended ? std::string_view() : m_next();
                m_ended = chunk.empty();
                if (m_ended && m_inside_frame) {
                    throw Error(Exit::damaged, "the compressed data is cut short");
                }
                if (m_ended) {
                    break;
                }
                m_input = {chunk.data(), chunk.size(), 0};
            }
            m_inside_frame = checked(ZSTD_decompressStream(m_context.get(), &output, &m_input)) != 0;
            m_holds_output = m_inside_frame && output.pos == output.size;
        }
        return {m_buffer.get(), output.pos};
    }

private:
    static constexpr size_t buffer_size = 512 * kib;
    Chunks m_next;
    std::unique_ptr<ZSTD_DCtx, size_t (*)(ZSTD_DCtx*)> m_context{ZSTD_createDCtx_advanced(allocator),
                                                                 ZSTD_freeDCtx};
    std::unique_ptr<char[]> m_buffer = std::make_unique_for_overwrite<char[]>(buffer_size);
    ZSTD_inBuffer m_input{};
    bool m_inside_frame = false;
    bool m_holds_output = false;
    bool m_ended = false;
};

} // namespace

std::string compress(std::string_view bytes, int level) {
    const std::unique_ptr<ZSTD_CCtx, size_t (*)(ZSTD_CCtx*)> context(ZSTD_createCCtx_advanced(allocator),
                                                                     ZSTD_freeCCtx);
    if (!context) {
        throw std::bad_alloc();
    }
    checked(ZSTD_CCtx_setParameter(context.get(), ZSTD_c_compressionLevel, level));
    checked(ZSTD_CCtx_setParameter(context.get(), ZSTD_c_checksumFlag, 0));
    if (bytes.size() > 4 * mib) { // CUDA libraries repeat each kernel, far apart, for each architecture
        checked(ZSTD_CCtx_setParameter(context.get(), ZSTD_c_enableLongDistanceMatching, 1));
    }
    const size_t bound = ZSTD_compressBound(bytes.size());
    const auto output = std::make_unique_for_overwrite<char[]>(bound);
    return {output.get(),
            checked(ZSTD_compress2(context.get(), output.get(), bound, bytes.data(), bytes.size()))};
}

Chunks decompress(Chunks input, int max_window_log) {
    return
        [decoder = std::make_shared<Decoder>(std::move(input), max_window_log)] { return decoder->next(); };
}

uint64_t window_size(std::string_view header) {
    if (load<uint32_t>(header) != ZSTD_MAGICNUMBER) {
        return 0;
    }
    const uint64_t content = ZSTD_getFrameContentSize(header.data(), header.size()); // huge if unknown
    if (const bool single_segment = (load<uint8_t>(header, 4) & 0x20U) != 0; single_segment) {
        return content;
    }
    const unsigned descriptor = load<uint8_t>(header, 5);
    const uint64_t base = kib << (descriptor >> 3U);
    return std::min(content, base + base / 8 * (descriptor & 7U));
}

} // namespace envpack::zstd
