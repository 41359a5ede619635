"""What is particular to win-64, under Wine."""

import json
import re
import subprocess

import pytest
from support import real
from support.elf import fatbin
from support.packages import PLACEHOLDER, File, write, zip_bytes
from support.sandbox import contents, started

pytestmark = [pytest.mark.emulated, pytest.mark.native("the installer for Windows has no sanitizer")]

# It opens a file as a scanner does, so that nobody may move it, until its input ends.
HOLDER = """
#include <windows.h>
#include <stdio.h>
int main(int count, char** words) {
    if (CreateFileA(words[1], GENERIC_READ, FILE_SHARE_READ, 0, OPEN_EXISTING, 0, 0) == INVALID_HANDLE_VALUE) return 1;
    puts("held"); fflush(stdout);
    if (count > 2) {
        while (GetFileAttributesA(words[2]) == INVALID_FILE_ATTRIBUTES) Sleep(5);
        Sleep(300);
    } else getchar();
}
"""


def dll(box, name, *needed, gpu_code=None):
    source = f"int {name.split('.')[0]}(void) {{ return 1; }}"
    for other in needed:
        source += f"int {other.stem}(void); int use_{other.stem}(void) {{ return {other.stem}(); }}"
    if name.endswith(".pyd"):
        source += f"void PyInit_{name[:-4]}(void) {{}}"
    if gpu_code:
        data = write(box / "fatbin", fatbin(gpu_code))
        source += f'__asm__(".section .nv_fatb,\\"dr\\"\\n.incbin \\"{data}\\"\\n.text");'
    return box.compile(name, source, "-shared", *needed)


def test_the_installer_needs_only_the_dlls_of_windows(windows):
    listing = windows.run("x86_64-w64-mingw32-objdump", "-p", windows.installer).stdout
    names = {line.split()[-1].lower() for line in listing.splitlines() if "DLL Name:" in line}
    system = "advapi32 cfgmgr32 crypt32 kernel32 msvcrt shell32 shlwapi user32 version ws2_32"
    assert "kernel32.dll" in names and names <= {f"{stem}.dll" for stem in system.split()}


def test_what_is_not_ported_says_so(windows):
    windows.channel.add("tool")
    bundle = windows.build(conda=["tool"])
    install = ["install", bundle, "--prefix", "env"]
    for words in (["kernel"], ["modulefile"], ["link-home"], [*install, "--destdir", "x"]):
        assert "not ported to Windows" in windows.offline(*words, code=2).stderr
    assert (
        "only --format sbom" in windows.envpack("export", bundle, "--format", "tar", "-o", "x", code=2).stderr
    )
    assert json.loads(windows.envpack("export", bundle, "--format", "sbom", "-o", "x", "--json").stdout)


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"share/aux.py": ""}, "takes for a device"),
        ({"share/a:b": ""}, "the character :"),
        ({"share/name./x": ""}, "ends in a dot"),
        ({"share/Readme": "one", "share/README": "another"}, "ignores letter case"),
        ({"share/" + "long/" * 52 + "x": ""}, "limit of 259"),
        ({"share/a": "", "share/b": File(link="a")}, "symbolic link"),
    ],
)
def test_what_could_never_install_is_refused_by_the_build(windows, files, cause):
    windows.channel.add("tool", files=files | {"share/fine": ""})
    assert cause in windows.refusal(2, conda=["tool"])
    windows.build(conda=["tool"], exclude=["/share/*", "!/share/fine"])


def test_one_refusal_names_every_such_path(windows):
    files = {"share/aux.py": "", "share/a:b/one": "", "share/a:b/two": "", "share/link": File(link="aux.py")}
    files |= {f"{letter}/{'long/' * 52}x": "" for letter in "yz"}
    windows.channel.add("few", files=files)
    named = re.findall("its path '(.*?)'", windows.refusal(2, conda=["few"]))
    assert [path[:12] for path in named] == [
        "share/a:b",
        "share/aux.py",
        "share/link",
        "y/long/long/",
        "z/long/long/",
    ]
    windows.channel.add("many", files={f"share/{number}?": "" for number in range(25)})
    assert "there are 15 more" in windows.refusal(2, conda=["many"])


def test_folders_that_differ_only_in_case_are_one_and_a_file_may_change_its_case(windows):
    box = windows
    box.channel.add("first", files={"Library/Data/a": "a"})
    box.channel.add("second", "1.0", {"library/data/Name": "b"})
    box.deploy(conda=["first", "second"])
    assert sorted(file.name for file in (box.prefix / "Library/Data").iterdir()) == ["Name", "a"]
    box.channel.add("second", "2.0", {"library/data/NAME": "c"})
    box.offline("update", box.build(conda=["first", "second=2.0"]), "--prefix", box.prefix)
    assert (box.prefix / "Library/Data/NAME").read_text() == "c"
    found = json.loads(box.offline("verify", "--prefix", box.prefix, "--json").stdout)
    assert not found["added"] and not found["kept"]


def test_a_prefix_is_refused_with_the_reason(windows):
    box = windows
    deep = "share/" + "d" * 100
    box.channel.add("tool", files={deep: ""})
    bundle = box.build(conda=["tool"])
    for name, cause in {"a%b": "'%'", "a&b": "'&'", "a!b": "'!'", "a;b": "PATH", "nul/env": "device"}.items():
        box.install(bundle, box / name, code=2)
        assert cause in box.installed.stderr and not (box / name.split("/")[0]).exists()

    for flags in ([], ["--dry-run"]):
        box.install(bundle, "Q:\\env", *flags, code=2)
        assert "there is no drive Q:" in box.installed.stderr

    room = box.json("inspect", bundle)["requirements"]["longest_prefix"]
    assert room == 259 - len(deep) - 1
    fitting = "p" * (room - len(box.spell(box.folder)) - 1)
    box.install(bundle, box / (fitting + "p"), code=4)
    assert f"at most {room} characters" in box.installed.stderr
    box.install(bundle, box / fitting)


@pytest.fixture
def activatable(windows):
    windows.channel.add(
        "tool",
        files={
            "etc/conda/activate.d/tool.bat": '@set "HOOKED=yes"\r\n',
            "etc/conda/deactivate.d/tool.bat": '@set "HOOKED="\r\n',
            "etc/conda/activate.d/tool.ps1": "$env:HOOKED = 'yes'\r\n",
            "etc/conda/deactivate.d/tool.ps1": "$env:HOOKED = $null\r\n",
        },
    )
    windows.prefix = windows / "我的 env (1)"
    windows.deploy(conda=["tool"], env={"ODD": "50% & %PATH% 'a' $b ^!", "DATA": "{prefix}\\data"})
    return windows


def listed_variables(box, file):
    lines = (box / file).read_text("utf-16-le").splitlines()
    return {name.upper(): value for name, _, value in (line.partition("=") for line in lines)}


def test_activate_bat_and_its_way_back(activatable):
    box = activatable
    activate = 'call "%P%\\Scripts\\activate.bat"'
    steps = ["cmd /u /c set >before", activate, activate, "cmd /u /c set >during"]
    box.batch(*steps, "call deactivate", "cmd /u /c set >after", env={"ODD": "mine", "PROMPT": "$G"})
    before, during = listed_variables(box, "before"), listed_variables(box, "during")
    prefix = box.spell(box.prefix)
    assert during["ODD"] == "50% & %PATH% 'a' $b ^!" and during["HOOKED"] == "yes"
    assert during["DATA"] == prefix + "\\data" and during["CONDA_PREFIX"] == prefix
    folders = ["", "\\Library\\mingw-w64\\bin", "\\Library\\usr\\bin", "\\Library\\bin", "\\Scripts", "\\bin"]
    assert during["PATH"] == ";".join([prefix + folder for folder in folders] + [before["PATH"]])
    assert listed_variables(box, "after") == before

    box.inside("cmd", "/u", "/c", "set >run")
    assert all(
        listed_variables(box, "run")[name] == during[name] for name in ("ODD", "DATA", "HOOKED", "PATH")
    )

    assert box.batch('set PATH="C:\\R&D";%PATH%', activate, "call deactivate", "set PATH")[0].startswith(
        "PATH=C:\\R&D;C:"
    )

    box.prefix = box.prefix.rename(box / "moved")
    assert box.batch(activate, "if errorlevel 1 echo refused [%HOOKED%]", code=None) == ["refused []"]


@pytest.mark.heavy
def test_activate_ps1_and_its_way_back(activatable):
    """PowerShell for Windows does not run under Wine, so this is the one for Linux, with a drive Z."""
    box = activatable
    powershell = real.conda_environment("powershell", "powershell") / "bin/pwsh"
    script = """
    $null = New-PSDrive -Name Z -PSProvider FileSystem -Root / -Scope Global
    function Show { @{ odd = $env:ODD; data = $env:DATA; hooked = $env:HOOKED; path = $env:PATH } }
    $before = Show; & $env:SCRIPT; & $env:SCRIPT; $during = Show; deactivate
    ConvertTo-Json @($before, $during, (Show))
    """

    def activate(code):
        env = {"SCRIPT": box.prefix / "Scripts/Activate.ps1", "ODD": "mine", "POWERSHELL_TELEMETRY_OPTOUT": 1}
        env |= {
            "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT": 1,
            "DOTNET_ROOT": powershell.parents[1] / "lib/dotnet",
        }
        return box.run(*box.confined, powershell, "-NoProfile", "-Command", script, env=env, code=code)

    before, during, after = json.loads(activate(0).stdout)
    prefix = box.spell(box.prefix)
    assert (during["odd"], during["data"]) == ("50% & %PATH% 'a' $b ^!", prefix + "\\data")
    assert during["hooked"] == "yes" and during["path"].count(prefix + ";") == 1 and after == before

    box.prefix = box.prefix.rename(box / "moved")
    assert "relocate" in activate(1).stderr


@pytest.mark.parametrize(("value", "cause"), [("数据", "code page"), ('a" & b', "a quote")])
def test_a_variable_that_cmd_would_change_is_refused(windows, value, cause):
    windows.channel.add("tool")
    assert cause in windows.refusal(2, conda=["tool"], env={"ODD": value})


def test_what_was_written_for_another_system_is_pointed_out(windows):
    box = windows
    box.channel.add("tool")
    assert "nccl is only for Linux" in box.refusal(2, conda=["nccl"])
    assert "sys_platform == 'linux'" in box.refusal(2, pip=["nvidia-nccl-cu12"])
    assert "write / between" in box.refusal(2, files=[{"path": "channel", "into": "share\\app"}])
    env = {"PYTHONPATH": "{prefix}/a:{prefix}/b", "LD_LIBRARY_PATH": "{prefix}/lib"}
    box.build(conda=["tool"], env=env, exclude=["share\\tool"])
    assert all(hint in box.built.stderr for hint in ("write ';'", "in PATH", "write / between"))
    done = box.envpack("init", "new.yaml", "--platform", "win-64", "--framework", "jax", code=4)
    assert "no build of JAX" in done.stderr and "--cpu" not in done.stderr


def test_a_post_link_script_runs_and_its_failure_undoes_the_install(windows):
    box = windows
    script = '@echo off\r\necho %PKG_NAME%> "%PREFIX%\\made.txt"\r\nif defined BREAK exit /b 7\r\n'
    files = {
        "Scripts/.tool-post-link.bat": script,
        "Library/tool.pdb": File(PLACEHOLDER + "\0", patch="binary"),
    }
    box.channel.add("tool", files=files)
    bundle = box.build(conda=["tool"])
    box.prefix = box / "我的 env"
    box.install(bundle, env={"BREAK": "1"}, code=1)
    assert "exited with 7" in box.installed.stderr and not (box.prefix / "Scripts").exists()
    box.install(bundle)
    assert (box.prefix / "made.txt").read_text() == "tool\n"
    assert (box.prefix / "Library/tool.pdb").read_text() == PLACEHOLDER + "\0"


@pytest.mark.parametrize("lets_go", [True, False])
def test_an_update_waits_for_a_scanner_and_gives_way_to_a_program(windows, lets_go):
    box = windows
    for version in ("1.0", "2.0"):
        box.channel.add("tool", version, {"share/a": version, "share/held": version})
    box.deploy(conda=["tool=1.0"])
    old = contents(box.prefix)
    update = ["update", box.build(conda=["tool=2.0"]), "--prefix", box.prefix]
    holder = [*box.emulator, box.compile("holder.exe", HOLDER), "env/share/held"]
    holder += ["env/.envpack/journal"] if lets_go else []
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with started(*holder, cwd=box.folder, env=box.env, **pipes) as process:
        assert process.stdout.readline().strip() == b"held"
        done = box.offline(*update, code=0 if lets_go else 1)
        process.communicate()
    if not lets_go:
        assert "another program is using it" in done.stderr and contents(box.prefix) == old
        box.offline(*update)
    assert (box.prefix / "share/held").read_text() == "2.0"


def test_the_prefixs_own_installer_updates_it_again_and_again(windows):
    box = windows
    for version in ("1.0", "2.0", "3.0"):
        box.channel.add("tool", version)
    box.deploy(conda=["tool=1.0"])
    own_copy = box.prefix / ".envpack/envpack-offline.exe"
    for words in (
        [box.build(conda=["tool=2.0"], output="2")],
        [box.build(conda=["tool=3.0"])],
        ["--rollback"],
    ):
        box.there(own_copy, "update", *words, "--prefix", "env")
    assert (box.prefix / "share/tool").read_text() == "2.0"


def test_relocate_repairs_what_was_added_later(windows):
    box = windows
    box.channel.add("tool")
    box.prefix = box / "Old Env"
    box.deploy(conda=["tool"])
    old = box.spell(box.prefix)
    stub = box.installer.with_name("launcher.exe").read_bytes()
    script = zip_bytes({"__main__.py": ""})
    pythons = ["python.exe", "pythonw.exe"]
    for python in pythons:
        write(box.prefix / f"Scripts/late-{python}", stub + f'#!"{old}\\{python}"\n'.encode() + script)
    write(box.prefix / "Lib/site-packages/late.pth", f"{old.lower()}\\src\n")
    moved = box.prefix.rename(box / "new")
    box.offline("relocate", "--prefix", moved)
    for python in pythons:
        line = f"#!<launcher_dir>\\..\\{python}\n".encode()
        assert (moved / f"Scripts/late-{python}").read_bytes() == stub + line + script
    assert (moved / "Lib/site-packages/late.pth").read_text() == f"Z:{moved}\\src\n"


def test_nvidias_zip_goes_where_programs_find_it(windows):
    box = windows
    files = {"bin/cudnn64_8.dll": box.double("libraries"), "include/cudnn.h": "", "lib/x64/cudnn.lib": ""}
    archive = write(box / "cudnn.zip", zip_bytes({f"cuda/{name}": data for name, data in files.items()}))
    box.deploy(archives=[{"name": "cudnn", "path": archive}])
    for name in ("bin/cudnn64_8.dll", "include/cudnn.h", "lib/cudnn.lib"):
        assert (box.prefix / "Library" / name).is_file()
    assert "cuDNN 8.9.7" in box.installed.stdout
    source = '#include <windows.h>\nint main(void) { return !LoadLibraryA("cudnn64_8.dll"); }'
    opener = box.compile("opener.exe", source)
    box.there(opener, code=1)
    box.inside(opener)


def test_the_audit_reads_imports(windows):
    box = windows
    runtime = dll(box, "vcomp140.dll")
    module = dll(box, "fast.pyd", dll(box, "own.dll", runtime))
    own = (box / "compiled/own.dll").read_bytes()
    box.channel.add("tool", files={"Lib/fast.pyd": module.read_bytes(), "Library/bin/OWN.DLL": own})
    needs = box.json("inspect", box.build(conda=["tool"]))["requirements"]
    assert needs["optional_libraries"] == ["vcomp140.dll"]
    assert "vcomp14 " in box.built.stderr
    box.channel.add("vcomp14", files={"vcomp140.dll": runtime.read_bytes()})
    box.build(conda=["tool", "vcomp14"])
    assert "warning" not in box.built.stderr


def test_a_command_that_lacks_a_dll_leads_to_its_name(windows):
    box = windows
    source = "int absent(void); int main(void) { return absent(); }"
    program = box.compile("tool.exe", source, dll(box, "absent.dll"))
    box.channel.add("tool", files={"Library/bin/tool.exe": program.read_bytes()})
    bundle = box.build(conda=["tool"], check={"commands": ["tool"]})
    box.install(bundle, code=5)
    assert "see which DLLs" in box.installed.stdout + box.installed.stderr
    assert "absent.dll" in box.offline("inspect", bundle).stdout


@pytest.mark.heavy
def test_a_graphical_entry_point_starts_the_python_that_has_no_console(windows):
    box = windows
    box.with_real_python()
    source = "import sys\ndef main(): open(sys.argv[1], 'w').write(sys.executable)"
    box.index.add(
        "tool",
        files={"tool.py": source, "tool-1.0.data/scripts/old.pyw": "#!pythonw\n"},
        scripts=["plain = tool:main", "[gui_scripts]", "window = tool:main"],
    )
    box.install(box.build(pip=["tool"], check={"imports": ["fcntl"]}), code=5)
    assert "Python has fcntl only on Unix" in box.installed.stdout + box.installed.stderr
    assert "pythonw.exe" in (box.prefix / "Scripts/old.pyw").read_text()
    for name, python, subsystem in (("plain", "python.exe", "CUI"), ("window", "pythonw.exe", "GUI")):
        box.inside(name, "told")
        assert (box / "told").read_text().endswith(python)
        header = box.run("x86_64-w64-mingw32-objdump", "-p", box.prefix / f"Scripts/{name}.exe").stdout
        assert f"(Windows {subsystem})" in header


def test_the_audit_reads_gpu_code_and_knows_the_drivers_of_windows(windows):
    box = windows
    kernels = dll(box, "kernels.pyd", dll(box, "cudart64_102.dll"), gpu_code="sm_60 sm_70")
    runtime = (box / "compiled/cudart64_102.dll").read_bytes()
    box.channel.add(
        "tool", files={"Lib/k.pyd": kernels.read_bytes(), "Library/bin/cudart64_102.dll": runtime}
    )

    def server(driver, gpu):
        return {"conda": ["tool"], "target": {"platform": "win-64", "driver": driver, "gpus": [gpu]}}

    box.build(**server("441.22", "7.5"))
    assert "441.22" in box.refusal(4, **server("440.33", "7.5"))  # on Linux, that one would do
    assert "warning" not in box.built.stderr
    box.build(**server("456.71", "8.6"))
    assert "no code for compute capability 8.6 in k.pyd" in box.built.stderr
