"""What the build of a source package sees, how it is controlled, and when it runs again."""

import re

import pytest
from support.packages import write
from support.sources import program, scripted


def facts(box, name="source"):
    return eval(box.python(f"import {name}; print({name}.facts)"))


def built(box):
    return re.findall(r"^Built (\S+)", box.built.stderr, re.MULTILINE)


def write_project(folder, files):
    for name, content in files.items():
        write(folder / name, content)


def test_metadata_and_build_see_the_locked_versions(pybox):
    for version in ("1.0", "2.0"):
        pybox.index.add("frame", version)
        pybox.index.add("partner", version)
    pybox.channel.add_python_package("fromconda", "3.0")
    files = scripted(
        "source",
        "import frame, fromconda; facts.update(frame=frame.__version__, conda=fromconda.__version__)",
        describe="import frame; requires.append('partner==' + frame.__version__)",
    )
    pybox.index.add_sdist("source", files=files)
    pybox.index.add("app", requires=["source"])

    pybox.deploy(conda=["fromconda"], pip=["app", "frame<2"])

    assert facts(pybox) == {"frame": "1.0", "conda": "3.0"}
    assert pybox.python("import partner; print(partner.__version__)") == "1.0"


@pytest.mark.slow
def test_unnamed_folders_that_import_each_other_build_in_order(pybox):
    pybox.index.add("frame")
    first = scripted(
        "alpha",
        "import omega; facts.update(omega.facts)",
        describe="import omega; requires.append('omega>=1')",
    )
    last = scripted("omega", "import frame; facts['frame'] = frame.__version__", describe="import frame")
    for folder, files in (("a", first), ("b", last)):
        files["backend.py"] = files["backend.py"].replace("PKG-INFO", "INFO")
        files["INFO"] = files.pop("PKG-INFO")
        write_project(pybox / folder, files)

    pybox.deploy(pip=["./a", "./b", "frame"])

    assert facts(pybox, "alpha") == {"frame": "1.0"}
    pybox.build("--locked", "--offline", pip=["./a", "./b", "frame"])
    assert built(pybox) == []


def test_a_build_that_lacks_a_module_gets_the_source_that_has_it_or_its_failure(pybox):
    pybox.index.add_sdist("alpha", files=scripted("alpha", "import unlike; facts['it'] = unlike.it"))
    pybox.index.add_sdist("beside", files=scripted("beside"))
    build = "files['unlike.py'] = open(os.environ['FILE']).read()"
    pybox.index.add_sdist("omega", files=scripted("omega", build, files={"unlike.py": "it = 7"}))
    pip = ["alpha", "beside", "omega"]
    shown = pybox.refusal(1, pip=pip)
    assert "cannot build a wheel for omega" in shown and "KeyError: 'FILE'" in shown

    pybox.deploy(pip=pip, under={"FILE": "unlike.py"})
    assert facts(pybox, "alpha") == {"it": 7} and built(pybox) == ["omega", "alpha", "beside"]


@pytest.mark.slow
def test_metadata_may_import_what_only_the_sdist_itself_requires(pybox):
    pybox.index.add("own")
    recorded = {"source.egg-info/requires.txt": "own\n\n[extra]\nabsent\n"}
    pybox.index.add_sdist(
        "source", files=scripted("source", describe="import own; requires.append('own')", files=recorded)
    )
    recorded = {"other.egg-info/requires.txt": "only-for-its-author\n"}
    pybox.index.add_sdist("other", files=scripted("other", describe="import own", files=recorded))
    assert pybox.solve(pip=["source"])["own"] == "1.0"
    assert pybox.solve(pip=["other", "own"])["other"] == "1.0"


def test_a_build_finds_the_environments_programs(pybox):
    pybox.channel.add("generator", files={"bin/gen": program("echo generated")})
    pybox.index.add_sdist(
        "source", files=scripted("source", "import shutil; facts[0] = shutil.which('gen') and sh('gen')")
    )
    pybox.deploy(conda=["generator"], pip=["source"])
    assert facts(pybox) == {0: "generated"}


@pytest.mark.slow
def test_a_wheel_is_built_again_only_for_what_its_build_has_looked_for(pybox):
    build = """
    try:
        import optional_module
        facts["found"] = optional_module.version
    except ImportError:
        pass
    facts["flavour"] = os.environ.copy().get("FLAVOUR")
    dict(os.environ)
    """
    pybox.index.add_sdist("source", files=scripted("source", build))
    pybox.index.add("unrelated")
    for version in ("1", "2"):
        pybox.index.add("optional", version, files={"optional_module.py": f"version = {version}"})

    (pybox / "linked").symlink_to(pybox.cache)

    def rebuilds(*pip, **variables):
        pybox.build(pip=["source", *pip], under=variables | {"ENVPACK_CACHE_DIR": pybox / "linked"})
        return built(pybox) == ["source"]

    assert rebuilds() and "Installing the environment" not in pybox.built.stderr
    assert not rebuilds("unrelated", UNREAD="1")
    assert rebuilds("optional==1")
    assert not rebuilds("optional==1", "unrelated")
    assert rebuilds("optional==2", FLAVOUR="plain")
    assert rebuilds("optional==2", FLAVOUR="salted")
    pybox.install(pybox / "demo.tar.zst")
    assert facts(pybox) == {"found": 2, "flavour": "salted"}


@pytest.fixture
def tooled(pybox):
    """A source that is built with `tool`, and whose backend asks for `late`."""
    for version in ("1.0", "2.0"):
        pybox.index.add("tool", version)
    pybox.index.add("late")
    build = "import late, tool; facts['tool'] = tool.__version__"
    pybox.index.add_sdist("source", files=scripted("source", build, needs=["tool"], dynamic=["late"]))
    return pybox


def tool_in_lock(box):
    return re.findall(r"file: tool-([\d.]+)-", (box / "demo.lock").read_text())


@pytest.mark.parametrize(
    "way",
    ["pip.build", "pin", "-c", "PIP_CONSTRAINT", "PIP_BUILD_CONSTRAINT", "UV_BUILD_CONSTRAINT", "uv.toml"],
)
def test_each_usual_way_limits_a_build_requirement(tooled, way):
    limits = write(tooled / "limits.txt", "\ufefftool<2  # old\r\n")
    pip = {"packages": ["source"]}
    if way == "pip.build":
        pip["build"] = {"packages": ["tool<2"]}
    elif way == "pin":
        pip["packages"].append("tool==1.0")
    elif way == "-c":
        pip["requirements"] = [write(tooled / "requirements.txt", "-c limits.txt")]
    elif way == "uv.toml":
        write(tooled / "uv.toml", 'build-constraint-dependencies = ["tool<2"]')
    tooled.envpack("lock", tooled.manifest(pip=pip), env={way: limits} if way.isupper() else {})
    assert tool_in_lock(tooled) == ["1.0"]


def test_a_constraint_that_comes_after_the_lock_still_holds(tooled):
    tooled.envpack("lock", tooled.manifest(pip=["source"]))
    tooled.envpack("lock", "demo.yaml", env={"PIP_CONSTRAINT": write(tooled / "limits.txt", "tool<2")})
    assert tool_in_lock(tooled) == ["1.0"]


def test_a_build_requirement_brings_its_extras_and_need_run_only_on_the_builder(pybox):
    pybox.index.add("tool", requires=["plug; extra == 'x'"], extras=["x"])
    pybox.index.add("plug", tag="py3-none-manylinux_2_28_x86_64")
    pybox.index.add_sdist("source", files=scripted("source", "import plug", needs=["tool[x]"]))
    pybox.solve(pip=["source", "tool"])
    assert "Built source" in pybox.solved.stderr


def test_a_build_gets_its_own_copy_where_the_locked_version_will_not_do(tooled):
    tooled.index.add_sdist(
        "picky", files=scripted("picky", "import tool; facts[0] = tool.__version__", needs=["tool>=2"])
    )
    write(tooled / "limits.txt", "tool<2")
    requirements = write(tooled / "requirements.txt", "-c limits.txt\ntool\npicky")
    tooled.deploy(pip={"requirements": [requirements]})
    assert facts(tooled, "picky") == {0: "2.0"}
    assert tooled.python("import tool; print(tool.__version__)") == "1.0"


def test_a_framework_is_never_another_than_the_one_that_ships(pybox):
    for version in ("2.0", "2.1"):
        pybox.index.add("torch", version)
    files = scripted("source", "import torch; facts[0] = torch.__version__", needs=["torch==2.1"])
    pybox.index.add_sdist("source", files=files)
    pybox.install(pybox.build(pip=["source", "torch==2.0"]), None, "--no-check")
    assert facts(pybox) == {0: "2.0"}


def test_build_requirements_are_pinned_and_fetched_and_do_not_ship(tooled):
    tooled.channel.add("helper", files={"bin/helper": program("echo helped")})
    build = "facts.update(helper=sh('helper'), word=os.environ['WORD'], jobs=os.environ['CMAKE_BUILD_PARALLEL_LEVEL'])"
    tooled.index.add_sdist("other", files=scripted("other", build))
    section = {"conda": ["helper"], "env": {"WORD": "it's $HOME", "MAX_JOBS": "7"}}
    pip = {"packages": ["source", "other"], "build": section}
    tooled.envpack("fetch", tooled.manifest(pip=pip), "--to", "saved")
    assert "it's" not in (tooled / "demo.lock").read_text()

    # Another machine has only the lock and what was fetched. The index has a newer tool by now.
    tooled.index.add("tool", "3.0")
    for file in [*tooled.index.folder.glob("*/*.*"), *tooled.channel.folder.glob("*/helper*")]:
        if file.name != "index.html" and "3.0" not in file.name:
            file.unlink()
    tooled.channels = [str(tooled / "saved/conda")]
    pip["find_links"] = ["saved/wheels"]
    section["env"]["MAX_JOBS"] = "5"
    tooled.install(
        tooled.build("--locked", "--offline", pip=pip, under={"ENVPACK_CACHE_DIR": tooled / "new"})
    )

    assert built(tooled) == ["other", "source"] and "warning" not in tooled.built.stderr
    assert facts(tooled) == {"tool": "2.0"}
    assert facts(tooled, "other") == {"helper": "helped", "word": "it's $HOME", "jobs": "5"}
    assert not [*tooled.prefix.glob("lib/*/site-packages/tool*"), *tooled.prefix.glob("bin/helper")]


def test_build_pins_stay_until_they_are_upgraded(tooled):
    tooled.index.add("unrelated")
    tooled.envpack("lock", tooled.manifest(pip=["source"]))
    tooled.index.add("tool", "3.0")
    tooled.envpack("lock", tooled.manifest(pip=["source", "unrelated"]))
    assert tool_in_lock(tooled) == ["2.0"]
    tooled.envpack("lock", "demo.yaml", "--upgrade", "tool")
    assert tool_in_lock(tooled) == ["3.0"]
    tooled.envpack("lock", tooled.manifest(pip=["unrelated"]))
    assert "builds:" not in (tooled / "demo.lock").read_text()


def test_a_lock_from_before_builds_were_pinned_still_builds(tooled):
    tooled.envpack("lock", tooled.manifest(pip=["source"]))
    lock = tooled / "demo.lock"
    whole = lock.read_text()
    released = whole.partition("    builds:")[0]
    lock.write_text(released)
    tooled.build("--locked", pip=["source"])
    assert "does not pin the tools that build source" in tooled.built.stderr and lock.read_text() == released
    assert tooled.json("lock", "demo.yaml")["lock_written"] and lock.read_text() == whole


def test_a_build_requirement_may_be_a_source_itself(pybox):
    pybox.index.add_sdist("maker", files=scripted("maker", "facts['made'] = True"))
    pybox.index.add_sdist("source", files=scripted("source", "import maker; facts.update(maker.facts)"))
    pip = {"packages": ["source"], "build": {"packages": ["maker"]}}
    pybox.deploy(pip=pip)
    assert facts(pybox) == {"made": True}
    pybox.build("--locked", pip=pip)
    assert "warning" not in pybox.built.stderr


def test_a_failure_shows_its_cause_a_remedy_that_works_and_the_whole_log(pybox):
    pybox.index.add("pyyaml", files={"yaml.py": ""})
    pybox.index.add_sdist(
        "source", files=scripted("source", "print('early\\n' + 'noise\\n' * 500)\nimport yaml")
    )

    shown = pybox.refusal(1, pip=["source"])

    assert "No module named 'yaml'" in shown and "early" not in shown
    assert "early" in open(re.search(r"the whole log is in (\S+)", shown)[1]).read()
    advised = re.search(r'add "(.*)" to pip.build.packages', shown)[1]
    pybox.build(pip={"packages": ["source"], "build": {"packages": [advised]}})


def test_build_requirements_that_cannot_be_met_are_named(pybox):
    pybox.index.add("tool")
    pybox.index.add_sdist("source", files=scripted("source", needs=["tool>=5"]))
    shown = pybox.refusal(1, pip=["source"])
    assert "tool>=5" in shown and "pip.build.packages" in shown
    pybox.build(pip={"packages": ["source"], "build": {"packages": ["tool==1.0"]}})


@pytest.mark.parametrize(
    ("section", "cause"),
    [
        ({"pakages": []}, "packages"),
        ({"env": {"A B": "1"}}, "variable's name"),
        ({"packages": ["a b c"]}, "a b c"),
    ],
)
def test_a_mistake_in_the_build_section_names_its_line(box, section, cause):
    shown = box.refusal(2, pip={"build": section})
    assert re.search(r"demo.yaml:\d+", shown) and cause in shown
