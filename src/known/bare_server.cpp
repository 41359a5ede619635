#include "known/bare_server.hpp"

#include "base/path.hpp"

#include <algorithm>

namespace envpack::bare_server {
namespace {

bool contains_any(std::string_view text, const Strings& phrases) {
    const std::string folded = lower(text);
    return std::ranges::any_of(phrases, [&](const std::string& phrase) { return contains(folded, phrase); });
}

} // namespace

const Strings& usual_program_folders() {
    static const Strings folders{"/usr/bin", "/bin", "/usr/sbin", "/sbin"};
    return folders;
}

const std::map<std::string, std::string>& folder_links() {
    static const std::map<std::string, std::string> links{
        {"/bin", "usr/bin"}, {"/sbin", "usr/bin"},  {"/usr/sbin", "bin"},
        {"/lib", "usr/lib"}, {"/lib64", "usr/lib"}, {"/usr/lib64", "lib"},
    };
    return links;
}

const Strings& programs() {
    static const Strings names = words(
        "sh bash "
        "[ arch base64 basename cat chgrp chmod chown cksum comm cp cut date dd df dirname du echo env expr "
        "false "
        "fold groups head id install join ln ls md5sum mkdir mkfifo mktemp mv nice nl nohup nproc od paste "
        "printenv printf pwd readlink realpath rm rmdir seq sha1sum sha256sum sha512sum shuf sleep sort "
        "split "
        "stat stty sync tac tail tee test timeout touch tr true truncate tty uname uniq unlink wc whoami yes "
        "awk egrep find grep gzip sed tar xargs "
        "getconf getent iconv ldconfig ldconfig.real ldd locale");
    return names;
}

const Strings& libraries() {
    static const Strings names = words(
        "libc.so.6 libm.so.6 libmvec.so.1 libpthread.so.0 libdl.so.2 librt.so.1 libutil.so.1 libresolv.so.2 "
        "libanl.so.1 libnss_files.so.2 libgcc_s.so.1 libstdc++.so.6 libz.so.1 libcrypt.so.1 libnsl.so.1");
    return names;
}

const Strings& data_paths() {
    static const Strings paths{"/usr/lib/locale",     "/etc/os-release", "/etc/protocols", "/etc/services",
                               "/sys/devices/system", "/sys/fs/cgroup",  "/sys/kernel/mm"};
    return paths;
}

bool is_downloader(std::string_view program) {
    return has({"curl", "wget", "aria2c"}, program);
}

bool is_driver_program(std::string_view program) {
    return program.starts_with("nvidia-");
}

bool is_optional_library(std::string_view name) {
    // Other makers' accelerators, profilers, and faster stand-ins for what a package has built in.
    static const Strings patterns = words(
        "libtbb* libirml* libtcm* libsvml* libmkl* libiomp* libmemkind* libarcher* libomptarget* "
        "libittnotify* "
        "libnuma* libhwloc* libibverbs* librdmacm* libmlx* libgdrapi* libucx* libucp* libfabric* libmpi* "
        "libamd* libhip* librocm* libhsa* libze_* libOpenCL* libtpu* libhdfs* libjvm*");
    return std::ranges::any_of(
        patterns, [&](const std::string& pattern) { return path::name_matches(pattern, std::string(name)); });
}

bool is_ordinary_word(std::string_view program) {
    static const Strings names =
        words("at convert display dot file free host identify import less link make more "
              "open play say time top type watch which");
    return has(names, program);
}

bool tells_of_no_gpu(std::string_view error) {
    static const Strings drivers_words{
        "libcuda.so",        "libnvidia-",           "nvidia-smi",          "no nvidia driver",
        "no cuda gpus",      "no cuda-capable",      "cuda driver",         "cudaerrorinsufficientdriver",
        "cudaerrornodevice", "cuda_error_no_device", "nvml shared library", "driver not loaded",
        "cudasupporterror",
    };
    // Programs also say these in passing, and go on.
    static const Strings plain_words{"no gpu", "cuda is not available", "cuda not available",
                                     "gpu is not available", "no visible gpu"};
    const bool has_other_cause = contains_any(error, {"killed by signal", "undefined symbol"});
    return contains_any(error, drivers_words) || (contains_any(error, plain_words) && !has_other_cause);
}

bool asks_for_gpu(std::string_view command) {
    return contains_any(command, {"cuda.is_available", "device_count", "getdevicecount",
                                  "list_physical_devices", "is_gpu_available", "default_backend"});
}

bool tells_of_site(std::string_view error) {
    return contains_any(error, {"environment variable", "unbound variable", "parameter not set",
                                "no time zone found", "unsupported locale setting", "protocol not found",
                                "service/proto not found"});
}

bool blames_machine(std::string_view error) {
    static const Strings phrases{
        "version `glibc_",
        "glibc_private",
        "illegal instruction",
        "signal 9 (",
        "did not finish in time",
        "no space left on device",
        "disk quota exceeded",
        "memoryerror",
        "qemu: ",
        "'ascii' codec",
        "cannot allocate memory",
        "too many open files",
        "can't start new thread",
        "resource temporarily unavailable",
    };
    return contains_any(error, phrases);
}

Strings foreign_library_folders(const std::string& multiarch, const std::string& root) {
    Strings folders;
    if (!root.empty()) {
        for (const auto& below : Strings{"lib", "lib64", "usr/lib64", "lib/" + multiarch}) {
            folders.push_back(path::join(root, below));
        }
    }
    append(folders, {"/usr/" + multiarch + "/lib", "/usr/lib/" + multiarch});
    return folders;
}

Strings folders_for_wine() {
    return words("/usr /bin /sbin /lib /lib32 /lib64 /etc/alternatives /etc/ld.so.cache /sys/devices/system");
}

// Wine's own copies of the compiler's DLLs lack functions, so the bundle's come first. Its installers for
// .NET and HTML, and its debugger, would wait for a click.
Variables variables_for_wine() {
    return {{"WINEDEBUG", "-all"},
            {"WINEDLLOVERRIDES",
             "mscoree,mshtml=;winedbg.exe=d;ucrtbase,msvcp140,vcruntime140,vcruntime140_1=n,b"},
            {"LANG", "C.UTF-8"}};
}

} // namespace envpack::bare_server
