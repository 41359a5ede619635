#include "audit/loader.hpp"
#include "audit/needs.hpp"

#include <algorithm>

#include <doctest/doctest.h>
#include <fmt/core.h>

using namespace envpack;

namespace {

/// A bundle of ELF files that exist only as facts.
struct ImaginedBundle {
    Index index{.name = "demo",
                .packages = {{.kind = PackageKind::conda, .name = "all", .layers = {{.id = "a"}}}}};
    FileTable table;

    void add(const std::string& path, const BinaryFacts& elf) {
        table.push_back(
            {.path = path, .executable = true, .binary = std::make_shared<const BinaryFacts>(elf)});
    }

    Plan plan() {
        std::ranges::sort(table, {}, &FileEntry::path);
        return make_plan(index, {{"a", std::make_shared<const FileTable>(table)}});
    }
};

/// Each library needs the one before it, and the first one the host's. Each has a program that needs it.
ImaginedBundle chain_of(int length, bool has_programs) {
    ImaginedBundle bundle;
    std::string previous = "libhost.so.1";
    for (int i = 0; i < length; ++i) {
        const std::string name = fmt::format("lib{:04}.so", i);
        bundle.add("lib/" + name, {.soname = name, .needed = {previous, "libc.so.6"}, .rpath = {"$ORIGIN"}});
        if (has_programs) {
            bundle.add(fmt::format("bin/{:04}", i),
                       {.interpreter = "/ld.so", .needed = {name}, .runpath = {"$ORIGIN/../lib"}});
        }
        previous = name;
    }
    return bundle;
}

} // namespace

TEST_CASE("the work on a chain of libraries grows as its length does") {
    for (const bool has_programs : {false, true}) {
        const auto steps_for = [&](int length) {
            ImaginedBundle bundle = chain_of(length, has_programs);
            const Plan plan = bundle.plan();
            const RuntimeNeeds needs = needs_of(bundle.index, plan);
            CHECK(needs.libraries.at("libhost.so.1").culprit.is_used() == has_programs);
            const Loader loader(bundle.index, plan); // as the build does, to choose its links
            for (const PlannedFile& file : plan.files) {
                loader.load_own_needs(file.path);
            }
            return needs.search_steps + loader.steps();
        };
        const size_t short_chain = steps_for(150);
        CHECK(short_chain >= 150);
        CHECK(steps_for(600) <= short_chain * 4 + 20);
    }
}

TEST_CASE("a library is followed again if another program may give it another copy of what it needs") {
    ImaginedBundle bundle;
    bundle.add("new/libc++.so", {.soname = "libc++.so", .versions_defined = {"V_9", "V_10"}});
    bundle.add("old/libc++.so", {.soname = "libc++.so", .versions_defined = {"V_8"}});
    bundle.add("lib/libinner.so", {.soname = "libinner.so",
                                   .needed = {"libc++.so"},
                                   .versions_needed = {{"libc++.so", {"V_10", "V_9"}}}});
    bundle.add("lib/libouter.so", {.soname = "libouter.so", .needed = {"libinner.so"}});
    for (const std::string folder : {"new", "old"}) {
        bundle.add("bin/" + folder, {.interpreter = "/ld.so",
                                     .needed = {"libouter.so"},
                                     .rpath = {"$ORIGIN/../lib", "$ORIGIN/../" + folder}});
    }
    const Plan plan = bundle.plan();
    const RuntimeNeeds needs = needs_of(bundle.index, plan);
    REQUIRE(needs.faults.size() == 1);
    CHECK(
        contains(needs.faults[0].message, "needs V_10, which the copy that the loader will use lacks: old/"));
}

TEST_CASE("a folder named compat is audited like any other, unless it is CUDA's") {
    ImaginedBundle bundle;
    const BinaryFacts elf{.versions_needed = {{"libc.so.6", {"GLIBC_2.34"}}}};
    const Strings audited{"lib/compat/libshim.so", "lib/pycompat/libcuda.so.1", "lib/rpc/stubs/_fast.so"};
    for (const auto& path : audited) {
        bundle.add(path, elf);
    }
    for (const char* path :
         {"cuda-compat/libcuda.so.1", "cuda/compat/libnvidia-nvvm.so.4", "lib/stubs/libcufft.so"}) {
        bundle.add(path, elf);
    }
    const Plan plan = bundle.plan();
    Strings found;
    for (const VersionDemand& demand : needs_of(bundle.index, plan).glibc) {
        found.push_back(demand.culprit.file->path);
    }
    CHECK(found == audited);
}
