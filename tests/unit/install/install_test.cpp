#include "base/fs.hpp"
#include "compose/draft.hpp"
#include "install/install.hpp"

#include <filesystem>

#include <doctest/doctest.h>
#include <rapidcheck.h>

using namespace envpack;

TEST_CASE("any files that are written into a bundle come out of it") {
    const fs::TempFolder folder(std::filesystem::temp_directory_path());
    fs::make_folders(folder / "layers");
    Workers workers(3);
    const LayerStore store(folder / "layers", folder.path(), workers);
    size_t round = 0;
    CHECK(rc::check([&] {
        const auto letters =
            rc::gen::suchThat<char>([](char letter) { return letter != '\0' && letter != '/'; });
        const auto files =
            *rc::gen::scale(0.1, rc::gen::container<std::map<std::string, std::string>>(
                                     rc::gen::resize(120, rc::gen::container<std::string>(letters)),
                                     rc::gen::resize(1200, rc::gen::arbitrary<std::string>())));
        GeneratedFiles generated;
        for (const auto& [name, bytes] : files) {
            generated.add("files/_" + name, bytes, bytes.size() % 2 == 0 ? Executable::yes : Executable::no);
        }
        Draft draft{.index = {.name = "any"}};
        Package package{.kind = PackageKind::files, .name = "any"};
        draft.add_layer(package, generated.layer(store));
        draft.index.packages.push_back(package);
        auto file = std::make_unique<File>(File::scratch(folder.path()));
        write_bundle(*file, draft.index, draft.contents(nullptr), workers);
        const InstallOptions options{
            .prefix = "/env", .sync = Sync::no, .destdir = folder / std::to_string(++round)};

        install(Bundle(std::move(file), "any"), options, workers);

        RC_ASSERT(fs::list(options.root() + "/files").size() == files.size());
        for (const auto& [name, bytes] : files) {
            RC_ASSERT(read_file(options.root() + "/files/_" + name) == bytes);
            RC_ASSERT(fs::status(options.root() + "/files/_" + name).executable == (bytes.size() % 2 == 0));
        }
    }));
}
