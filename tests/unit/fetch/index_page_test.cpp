#include "fetch/index_page.hpp"

#include <doctest/doctest.h>

using namespace envpack;

TEST_CASE("a page's links keep what a resolver needs, also in a copy of the page") {
    const std::string html = R"(<base href="/files/"><link href="style.css">
        <A data-requires-python=">=3.9,&lt;4" HREF='a-1%2Bcu118.zip?x=1&amp;y=2#sha256=00' data-yanked>a</A>)";
    const std::string json =
        R"({"files": [{"filename": "a-1+cu118.zip", "url": "/files/a-1%2Bcu118.zip?x=1&y=2",
        "hashes": {"sha256": "00"}, "requires-python": ">=3.9,<4", "yanked": "broken"}]})";
    for (const std::string& text : {html, json}) {
        const std::string copy = page_of_links(links_on_page(text, "https://a.example/simple/a/"));
        const std::vector<PageLink> links = links_on_page(copy, "file:///elsewhere/");
        REQUIRE(links.size() == 1);
        CHECK(links[0].location == "https://a.example/files/a-1%2Bcu118.zip?x=1&y=2");
        CHECK(links[0].file == "a-1+cu118.zip");
        CHECK(links[0].hash == "sha256=00");
        CHECK(links[0].requires_python == ">=3.9,<4");
        CHECK(links[0].is_yanked);
    }
}
