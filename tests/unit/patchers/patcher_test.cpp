#include "base/text.hpp"
#include "patchers/c_string.hpp"
#include "patchers/patcher.hpp"
#include "patchers/scan.hpp"

#include <doctest/doctest.h>
#include <rapidcheck.h>

using namespace envpack;
using namespace std::string_literals;

namespace {

const std::string placeholder = "/old_placeholder_placeholder";

std::string any_file() {
    const auto pieces = rc::gen::elementOf(
        Strings{placeholder, placeholder, "/bin/python", "#!", "\n", "\0"s, "x", "/old_place", " "});
    return join(*rc::gen::container<Strings>(pieces), "");
}

std::string any_prefix(size_t longest) {
    return ("/" + *rc::gen::container<std::string>(rc::gen::element('a', '/', ' ', '\'', '\\')))
        .substr(0, longest);
}

std::optional<std::string> reverted(const Patcher& patcher, const std::string& patched) {
    std::string pristine;
    const bool sound = patcher.revert(MemorySource(patched), [&](uint64_t offset, std::string_view bytes) {
        RC_ASSERT(offset == pristine.size());
        pristine += bytes;
    });
    return sound ? std::optional(pristine) : std::nullopt;
}

} // namespace

TEST_CASE("a patch is the same in any pieces, and is undone exactly") {
    CHECK(rc::check([] {
        const std::string file = any_file();
        const bool binary = *rc::gen::arbitrary<bool>();
        const Patches patches = binary ? scan_binary(MemorySource(file), placeholder)
                                       : scan_text(MemorySource(file), "a.py", placeholder);
        const Patcher patcher(patches, any_prefix(binary ? placeholder.size() : 300));
        const std::string patched = patcher.apply(file);
        RC_ASSERT(!contains(patched, placeholder));
        RC_ASSERT(patched.size() == (binary ? file.size() : patcher.patched_size(file.size())));

        std::string pieced(patched.size(), '?');
        const size_t step = *rc::gen::inRange<size_t>(1, 50);
        for (size_t at = 0; at < file.size(); at += step) {
            patcher.apply(at, std::string_view(file).substr(at, step),
                          [&](uint64_t offset, std::string_view bytes) {
                              pieced.replace(offset, bytes.size(), bytes);
                          });
        }
        RC_ASSERT(pieced == patched);
        RC_ASSERT(reverted(patcher, patched).value_or("") == file);
        if (!patched.empty()) {
            pieced[*rc::gen::inRange<size_t>(0, pieced.size())] ^= 1;
            RC_ASSERT(reverted(patcher, pieced).value_or("") != file);
        }
    }));
}

TEST_CASE("plain text is patched as a search and replace would") {
    CHECK(rc::check([] {
        const std::string file = "x" + any_file();
        const std::string prefix = any_prefix(300);
        RC_ASSERT(Patcher(scan_text(MemorySource(file), "a.txt", placeholder), prefix).apply(file) ==
                  replace_all(file, placeholder, prefix));
    }));
}

TEST_CASE("a placeholder that straddles the scanner's window is found") {
    for (size_t start = 256 * kib - 2; start < 256 * kib + placeholder.size() + 2; ++start) {
        const std::string file = std::string(start, 'x') + placeholder;
        CHECK(scan_text(MemorySource(file), "a", placeholder).sites.size() == 1);
    }
}

TEST_CASE("wide strings are patched too") {
    const std::string file = widen(placeholder + "/x", 4) + std::string(4, '\0');
    std::string expected = widen("/\xE7\x8E\xAF/x", 4);
    expected.resize(file.size(), '\0');
    CHECK(expected.starts_with("/\0\0\0\xAF\x73\0\0"s));
    CHECK(Patcher(scan_binary(MemorySource(file), placeholder), "/\xE7\x8E\xAF").apply(file) == expected);
}
