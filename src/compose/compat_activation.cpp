#include "compose/compat_activation.hpp"

#include "activate/shells.hpp"
#include "audit/cuda_compat.hpp"
#include "base/path.hpp"
#include "known/cuda_compat.hpp"
#include "known/libraries.hpp"

#include <array>

#include <fmt/core.h>

namespace envpack {
namespace {

/// It must agree with `CudaCompat::suits`. A host that shows no driver gets cuda-compat, so that a module
/// file which is written on a login node has it.
constexpr std::string_view compat_switch =
    R"sh(# envpack writes this file. It prints LD_LIBRARY_PATH without cuda-compat or, if it is given "on" and
# cuda-compat suits this host, with cuda-compat first.
folder=$CONDA_PREFIX/@FOLDER@

gpus_suit() {
    result=0
    for gpu in /proc/driver/nvidia/gpus/*/information; do
        [ -r "$gpu" ] || continue
        read -r model <"$gpu"
        case $model in @BRANDS@) result=1 ;; *) return 0 ;; esac
    done
    return $result
}

driver_suits() {
    text=
    for file in /proc/driver/nvidia/version /sys/module/nvidia/version; do
        [ ! -r $file ] || read -r text <$file
    done
    for word in $text; do
        case $word in *[!0-9.]*) continue ;; esac
        case ${word%%.*} in @BRANCHES@) [ "${word%%.*}" -lt @OWN_BRANCH@ ]; return ;; esac
        return 1
    done
    [ ! -e /dev/dxg ] # WSL has no such kernel driver
}

list=:${LD_LIBRARY_PATH-}:
case $list in *":$folder:"*) list=${list%%":$folder:"*}:${list#*":$folder:"} ;; esac
list=${list#:}
list=${list%:}
if [ "$1" = on ] && gpus_suit && driver_suits; then list=$folder${list:+:$list}; fi
printf '%s\n' "$list"
)sh";

struct CompatHook {
    std::string_view suffix;
    std::string_view text;
};

/// `pack` keeps the hooks, but writes the switch only if cuda-compat is still there.
constexpr auto compat_hooks = std::to_array<CompatHook>({
    {.suffix = "sh", .text = R"sh(if [ -f "$CONDA_PREFIX/@SWITCH@" ]; then
    LD_LIBRARY_PATH=$(/bin/sh "$CONDA_PREFIX/@SWITCH@" @STATE@)
    export LD_LIBRARY_PATH
fi
)sh"},
    {.suffix = "fish", .text = R"fish(if test -f "$CONDA_PREFIX/@SWITCH@"
    set -gx LD_LIBRARY_PATH (/bin/sh "$CONDA_PREFIX/@SWITCH@" @STATE@)
end
)fish"},
    {.suffix = "csh", .text = R"csh(if ( -f $CONDA_PREFIX:q/@SWITCH@ ) then
    setenv _ENVPACK_SWITCH '. "$CONDA_PREFIX/@SWITCH@"'
    setenv LD_LIBRARY_PATH "`printenv _ENVPACK_SWITCH | /bin/sh -s @STATE@`"
    unsetenv _ENVPACK_SWITCH
endif
)csh"},
});

std::string switch_script(const CudaCompat& compat) {
    const Variables values{{"FOLDER", sh_shell.quote(compat.folder())},
                           {"BRANDS", fmt::format("*{}*", join(brands_without_compat(), "*|*"))},
                           {"BRANCHES", compat.branches.empty() ? "*" : join(compat.branches, "|")},
                           {"OWN_BRANCH", compat.branch}};
    return fill_template(compat_switch, values);
}

void add_compat_hooks(const Plan& plan, const Layout& layout, std::string_view folder,
                      const std::string& state, GeneratedFiles& files) {
    for (const CompatHook& hook : compat_hooks) {
        // The name sorts after that of envpack's hook for conda, so this one comes last and leaves first.
        const std::string place = path::join(folder, fmt::format("use-cuda-compat.{}", hook.suffix));
        if (plan.find(place) == nullptr) {
            files.add(place,
                      fill_template(hook.text, {{"SWITCH", compat_switch_path(layout)}, {"STATE", state}}));
        }
    }
}

/// Some of NVIDIA's system packages leave these links to ldconfig.
void add_soname_links(const Plan& plan, const std::string& folder, GeneratedFiles& files) {
    for (const PlannedFile& file : plan.files) {
        if (!file.entry->binary || path::parent(file.path) != folder) {
            continue;
        }
        const std::string& soname = file.entry->binary->soname;
        const std::string link = path::join(folder, soname);
        if (libraries::is_driver(soname) && !contains(soname, "/") && plan.find(link) == nullptr) {
            files.add_link(link, std::string(path::name(file.path)));
        }
    }
}

} // namespace

void add_compat_activation(const Index& index, const Plan& plan, GeneratedFiles& files) {
    const std::optional<CudaCompat> compat = find_cuda_compat(index, plan);
    if (!compat) {
        return;
    }
    add_soname_links(plan, compat->folder(), files);
    if (compat->is_active) { // the manifest has put it on LD_LIBRARY_PATH, for every host
        return;
    }
    const Layout& layout = index.target.layout();
    files.add(compat_switch_path(layout), switch_script(*compat));
    add_compat_hooks(plan, layout, activate_hooks_folder, "on", files);
    add_compat_hooks(plan, layout, deactivate_hooks_folder, "off", files);
}

} // namespace envpack
