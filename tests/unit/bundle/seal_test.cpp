#include "bundle/seal.hpp"

#include <doctest/doctest.h>

using namespace envpack;

TEST_CASE("a seal keeps its signatures and parts") {
    const Seal seal{.id = sha256("id"),
                    .signatures = {{.key_id = sha256("key"), .bytes = std::string(64, 's')}},
                    .part_size = 1 << 20,
                    .parts = {sha256("1"), sha256("2")}};
    const Seal read = decode_seal(encode_seal(seal));
    CHECK(read.signatures.at(0).bytes == seal.signatures[0].bytes);
    CHECK((read.parts == seal.parts && read.part_size == seal.part_size && read.id == seal.id));
}
