"""The self-check's steps that run in the environment's own Python, 3.6 or later."""

import os
import sys


def report(key: str, value: object) -> None:
    line = "\nenvpack:{}={}\n".format(key, " ".join(str(value).splitlines()))
    os.write(1, line.encode("utf-8", "surrogateescape"))


def report_foreign_modules() -> None:
    """Name the top-level modules that came from a PYTHONPATH folder outside the prefix."""
    prefix = os.path.realpath(sys.prefix) + os.sep
    folders = [os.path.realpath(f) + os.sep for f in os.environ.get("PYTHONPATH", "").split(os.pathsep) if f]
    if not folders:
        return
    for name, module in sorted(sys.modules.items()):
        origin = None if "." in name else getattr(module, "__dict__", {}).get("__file__")
        if isinstance(origin, str):
            origin = os.path.realpath(origin)
            if origin.startswith(tuple(folders)) and not origin.startswith(prefix):
                report("foreign", f"{name} ({origin})")


def start() -> None:
    report("version", sys.version.split()[0])
    report("prefix", sys.prefix)


def import_module(name: str) -> None:
    __import__(name)
    version = vars(sys.modules[name]).get("__version__", "")
    report("version", version if isinstance(version, str) else "")


def main() -> int:
    sys.path[:] = [folder for folder in sys.path if folder]  # not the working folder
    step, arguments = sys.argv[1], sys.argv[2:]
    del sys.argv[1:]  # some modules parse them when imported
    try:
        if step == "start":
            start()
        else:
            import_module(*arguments)
        report("done", "yes")
    except BaseException as error:  # SystemExit too: an import that exits has not worked
        report("error", f"{type(error).__name__}: {error}")
        return 1
    finally:
        report_foreign_modules()
    return 0


if __name__ == "__main__":
    sys.exit(main())
