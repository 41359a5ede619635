#include "rehearse/emulator.hpp"

#include "base/file.hpp"
#include "base/path.hpp"
#include "base/process.hpp"
#include "base/zstd.hpp"
#include "binary/elf.hpp"
#include "compose/target_files.hpp"
#include "known/bare_server.hpp"
#include "rehearse/cannot_rehearse.hpp"

namespace envpack {
namespace {

std::string require_qemu(const Platform& platform) {
    const std::string name = fmt::format("qemu-{}-static", platform.machine);
    std::optional<std::string> program = find_program(name, variable("PATH"));
    if (!program) {
        program = find_target_file(platform, name);
    }
    if (!program) {
        throw CannotRehearse(fmt::format("it is for {}, and {} is not installed", platform.subdir, name),
                             "install the package qemu-user-static, or add --no-rehearse");
    }
    return fs::real_path(*program);
}

/// Where this machine has the platform's library. Empty if it lacks it.
std::string foreign_library(const Platform& platform, const std::string& name) {
    for (const auto& folder :
         bare_server::foreign_library_folders(platform.multiarch, variable("QEMU_LD_PREFIX"))) {
        std::string file = path::join(folder, name);
        if (fs::is_readable(file) && read_elf(File::open(file), platform)) {
            return file;
        }
    }
    return {};
}

/// For the kernel's binfmt_misc. With the flag F it opens QEMU at once, so the sandbox need not have it.
std::string binfmt_rule(const Platform& platform, const std::string& qemu) {
    // It matches an ELF header's start, its type (a program or a library) and its machine.
    const std::string magic =
        fmt::format(R"(\x7fELF\x02\x01\x01\x00\x00\x00\x00\x00\x00\x00\x00\x00\x02\x00\x{:02x}\x00)",
                    platform.elf_machine);
    constexpr std::string_view mask =
        R"(\xff\xff\xff\xff\xff\xff\xff\x00\x00\x00\x00\x00\x00\x00\x00\x00\xfe\xff\xff\xff)";
    return fmt::format("|envpack|M||{}|{}|{}|F", magic, mask, qemu);
}

// The shell and the core utilities stay this machine's. QEMU shows its programs the files below
// QEMU_LD_PREFIX first, which is how they get a tracer of their own.
Emulator with_qemu(const Platform& platform, const fs::TempFolder& folder, const std::string& inside) {
    const std::string qemu = require_qemu(platform);
    Emulator emulator{.root = find_bare_root({})};
    for (const auto& name : {platform.loader, std::string("libstdc++.so.6")}) {
        if (foreign_library(platform, name).empty()) {
            throw CannotRehearse(
                fmt::format("it is for {}, and this machine has no {} for that", platform.subdir, name),
                fmt::format(
                    "install the package libstdc++6-{}-cross, or set QEMU_LD_PREFIX to such a system's root",
                    platform.oci_architecture));
        }
    }
    emulator.root.mounts[path::join(bare_server::library_folder, platform.loader)] =
        foreign_library(platform, platform.loader);
    for (const auto& name : bare_server::libraries()) {
        if (const std::string file = foreign_library(platform, name); !file.empty()) {
            emulator.root
                .mounts[fmt::format("{}/{}/{}", bare_server::library_folder, platform.multiarch, name)] =
                file;
        }
    }
    const std::string own = path::join(inside, "emulated");
    const File tracer = File::open(require_target_file(platform, "libtracer.so.zst"));
    write_file(folder / "emulated/libtracer.so",
               read_all(zstd::decompress(tracer.chunks()), mib, tracer.path()), Executable::yes);
    write_file(folder / "emulated/etc/ld.so.preload", own + "/libtracer.so\n");
    emulator.root.mounts[own] = folder / "emulated";
    emulator.variables["QEMU_LD_PREFIX"] = own;

    // From Linux 6.7 on, a user namespace has a binfmt_misc of its own.
    fs::make_folder(folder / "binfmt");
    const std::string script =
        R"(mount -t binfmt_misc none "$1" && printf %s "$2" >"$1/register" && shift 2 && exec "$@")";
    emulator.around_sandbox = {"unshare", "-Urm", "/bin/sh",         "-c",
                               script,    "sh",   folder / "binfmt", binfmt_rule(platform, qemu)};
    return emulator;
}

// Wine needs much of this machine, but shows none of its libraries and programs to Windows' own.
Emulator with_wine() {
    const std::optional<std::string> wine = find_program("wine", variable("PATH"));
    if (!wine) {
        throw CannotRehearse("it is for Windows, and Wine is not installed",
                             "install the package wine, or add --no-rehearse");
    }
    const std::string program = fs::real_path(*wine);
    Strings places = bare_server::folders_for_wine();
    if (!path::within(program, "/usr")) {
        places.emplace_back(path::parent(path::parent(program)));
    }
    // Wine's server is ended with each job. Otherwise it dies with the sandbox, while the next job connects.
    const std::string script =
        R"("$WINE" "$@"; status=$?; PATH=${WINE%/*}:$PATH; wineserver -k; wineserver -w; exit $status)";
    Emulator emulator{.variables = bare_server::variables_for_wine(),
                      .around_job = {"/bin/sh", "-c", script, "sh"}};
    for (const auto& place : places) {
        if (fs::status(place).kind == fs::Kind::link && path::parent(place) == "/") {
            emulator.root.links[place] = fs::read_link(place);
        } else if (fs::exists(place)) {
            emulator.root.mounts[place] = place;
        }
    }
    emulator.variables["WINE"] = program;
    emulator.first_script = R"("$WINE" winecfg -v win10 && PATH=${WINE%/*}:$PATH wineserver -w)";
    return emulator;
}

} // namespace

Emulator find_emulator(const Platform& platform, const fs::TempFolder& folder, const std::string& inside) {
    return platform.is_windows() ? with_wine() : with_qemu(platform, folder, inside);
}

} // namespace envpack
