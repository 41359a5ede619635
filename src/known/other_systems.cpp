#include "known/other_systems.hpp"

#include "base/text.hpp"

namespace envpack {

std::string_view only_system_of_conda_package(std::string_view name) {
    static const Strings for_windows =
        words("vc ucrt vcomp14 icc_rt libwinpthread winpty pywinpty win_inet_pton wincertstore "
              "pyreadline pyreadline3 console_shortcut powershell_shortcut msys2-conda-epoch pywin32 "
              "vswhere vc14_runtime vs2008_runtime vs2015_runtime vs2017_runtime");
    if (has(for_windows, name) || name.starts_with("m2w64-") || name.starts_with("m2-")) {
        return "Windows";
    }
    if (name == "python.app" || name.starts_with("pyobjc-")) {
        return "macOS";
    }
    return {};
}

bool is_only_for_linux(std::string_view name) {
    return has({"nccl", "triton", "uvloop"}, name) || name.starts_with("nvidia-nccl");
}

bool is_module_of_unix(std::string_view module) {
    return has(words("_dbm _gdbm _posixsubprocess fcntl grp nis posix pwd resource spwd syslog termios"),
               module);
}

std::string_view windows_stand_in_for(std::string_view module) {
    if (module == "_curses") {
        return "windows-curses";
    }
    if (module == "readline") {
        return "pyreadline3";
    }
    return {};
}

bool is_on_no_other_system(std::string_view conda_package) {
    return has({"vc", "ucrt", "vc14_runtime", "vs2015_runtime", "python.app", "pyobjc-core"}, conda_package);
}

std::string_view only_system_of_wheel(std::string_view name) {
    if (has({"pywin32", "pypiwin32", "pywinpty", "windows-curses", "tensorflow-intel", "triton-windows"},
            name)) {
        return "Windows";
    }
    if (name == "tensorflow-metal" || name.starts_with("pyobjc")) {
        return "macOS";
    }
    return {};
}

} // namespace envpack
