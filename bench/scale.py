"""Generated packages, for how the time grows with the number of files and of packages."""

from measure import Bench
from project import Project
from support.packages import Channel, File, library


def generated(bench: Bench, packages: int, files: int) -> Project:
    """Each package has a library that needs a common one, and a file to patch among every hundred."""
    name = f"{packages}x{files}"
    folder = bench.folder / "channels" / name
    if not (folder / "done").exists():
        channel = Channel(folder)
        common = library(bench.work, "libcommon.so.1")
        own = library(bench.work, "libown.so.1", "", common, "-Wl,-rpath,$ORIGIN").read_bytes()
        channel.add("common", files={"lib/libcommon.so.1": common.read_bytes()})
        for package in range(packages):
            contents = {f"lib/libown{package}.so.1": File(own, 0o755)}
            for number in range(1, files):
                text = f"{package} {number} /build/env\n" + "0123456789abcdef" * 40
                contents[f"share/p{package}/{number // 50}/{number}.txt"] = File(
                    text, patch="text" if number % 100 == 1 else "", placeholder="/build/env"
                )
            channel.add(f"p{package}", files=contents, depends=["common"])
        (folder / "done").touch()
    names = [f"p{package}" for package in range(packages)]
    return Project(bench, name, {"conda": {"channels": [str(folder)], "packages": names}})


def scale(bench: Bench) -> None:
    for noun, shapes in (("files", [(40, 1_000), (40, 10_000)]), ("packages", [(200, 20), (2_000, 20)])):
        projects = {
            f"{packages * files if noun == 'files' else packages:,} {noun}": generated(bench, packages, files)
            for packages, files in shapes
        }
        bench.race(f"{noun}: first build", *(one.first_build(name) for name, one in projects.items()))
        installs = [one.install(name, bench.work / "env") for name, one in projects.items()]
        for install in installs:
            install.tree = None
        bench.race(f"{noun}: install", *installs)
