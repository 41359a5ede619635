"""A secret in a URL reaches its own server, and nothing else."""

import contextlib
import json
import os
import re
import time
from pathlib import Path
from urllib.parse import quote

import pytest
from support.git import git_repository
from support.packages import Channel, Index, make_wheel, project_files, sha256, tar_bytes, write
from support.server import Redirect

MARK = "MARK" + os.urandom(4).hex()

# Each is a URL with its secret S in one place. A server finds its files under any path that leads to /site.
POSITIONS = {
    "password": "http://ada:{S}@{host}/site{path}",
    "slash": "http://ada:{S}/x+y@{host}/site{path}",
    "encoded": "http://ada:p%40%2F{S}@{host}/site{path}",
    "user": "http://{S}:x-oauth-basic@{host}/site{path}",
    "alone": "http://{S}@{host}/site{path}",
    "token": "http://{host}/t/{S}/site{path}",
    "deeptoken": "http://{host}/conda/t/{S}/site{path}",
    "query": "http://{host}/site{path}?ref=v1&private_token={S}",
    "fragment": "http://{host}/site{path}#{S}",
    "vpassword": "http://ada:${{{V}}}@{host}/site{path}",
    "valone": "http://${{{V}}}@{host}/site{path}",
    "vtoken": "http://{host}/t/${{{V}}}/site{path}",
    "vpath": "http://{host}/${{{V}}}/site{path}",
    "vquery": "http://{host}/site{path}?t=${{{V}}}",
    "vbase": "${{{V}_BASE}}/${{{V}}}/site{path}",
}


def command_lines():
    lines = []
    for file in Path("/proc").glob("[0-9]*/cmdline"):
        with contextlib.suppress(OSError):
            lines.append(file.read_bytes().decode(errors="replace"))
    return lines


def files_with_mark(*roots, since):
    found = []
    for file in (one for root in roots for one in [root, *root.rglob("*")]):
        with contextlib.suppress(OSError):  # a folder, or another test's temporary file
            if MARK in file.name or (file.stat().st_ctime >= since and MARK.encode() in file.read_bytes()):
                found.append(file)
    return found


class Site:
    """Hands out URLs that each have a secret of their own. Archives and wheels redirect to another server."""

    def __init__(self, box, serve):
        self.box, self.folder, self.secrets, self.listed = box, box / "site", [], []
        self.other = serve(box.folder)
        self.server = serve(box.folder, self.fault)
        self.is_down = False
        self.guarded = []
        self.serve = serve

    def fault(self, path):
        if path.endswith(("/info/refs", "/islash/")):  # git or uv is waiting for the answer
            self.listed += [line for line in command_lines() if MARK in line]
        if self.is_down:
            return 403
        if path.endswith((".tar", ".whl", ".conda")):
            return Redirect(self.other.url + quote(path[path.index("/site/") :]))
        return None

    def url(self, position, path):
        secret, name = f"{MARK}n{len(self.secrets)}n", f"SECRET_{len(self.secrets)}"
        self.secrets.append((secret, position))
        self.box.env |= {name: secret, f"{name}_BASE": self.server.url}
        for parent in ("", "t", "conda/t"):
            (self.box / parent).mkdir(parents=True, exist_ok=True)
            (self.box / parent / secret).symlink_to(self.box.folder)
        host = self.server.url.removeprefix("http://")
        return POSITIONS[position].format(S=secret, V=name, host=host, path=path)

    def guarded_url(self, position, path, login):
        """On a server that insists on the login, since git sends none until it is asked."""
        url = self.url(position, path)
        server = self.serve(self.box.folder, self.fault, login=login.format(self.secrets[-1][0]))
        self.guarded.append(server)
        return url.replace(f":{self.server.server_port}/", f":{server.server_port}/")


def test_a_secret_in_any_position_reaches_only_its_own_server(pybox, serve):
    box, site = pybox, Site(pybox, serve)
    start, noise = time.time() - 1, os.urandom(8).hex()  # the cache is shared, and must not know these files
    channels, conda, archives, pip, indexes, links, condarc = [], [], [], [], [], [], []
    for one in POSITIONS:
        write(site.folder / f"a{one}.tar", tar_bytes({f"data/share/{one}": noise}))
        archives.append({"name": f"a{one}", "url": site.url(one, f"/a{one}.tar")})
        wheel = make_wheel(site.folder, f"w{one}", files={f"w{one}.txt": noise})
        pip.append(f"w{one} @ " + site.url(one, f"/{wheel.name}"))
        Channel(site.folder / f"c{one}").add(f"c{one}", files={f"c{one}": noise})
        channels.append(site.url(one, f"/c{one}"))
        conda.append(f"c{one}")
    for one in ("slash", "alone", "deeptoken", "vpassword", "vpath"):
        Channel(site.folder / f"rc{one}").add(f"rc{one}", files={f"rc{one}": noise})
        condarc.append(re.sub(r"\{(\w+)}", r"\1", site.url(one, f"/rc{one}")))  # as $NAME
        channels.append(f"rc{one}")
        conda.append(f"rc{one}")
    for one in ("slash", "token", "query", "vpath"):
        Index(site.folder / f"i{one}").add(f"i{one}", files={f"i{one}.txt": noise})
        indexes.append(site.url(one, f"/i{one}"))
        Index(site.folder / f"f{one}").listed(
            make_wheel(site.folder / f"f{one}", f"f{one}", files={f"f{one}.txt": noise})
        )
        links.append(site.url(one, f"/f{one}/"))
        pip += [f"i{one}", f"f{one}"]
    for one, login in {"slash": "ada:{}/x+y", "alone": "{}:", "vpassword": "ada:{}"}.items():
        git_repository(box, site.folder / f"g{one}.git", f"g{one}")
        pip.append(f"g{one} @ git+" + site.guarded_url(one, f"/g{one}.git", login))
    write(box.home / ".condarc", json.dumps({"channels": condarc}, indent=1))
    write(box.home / ".pip/pip.conf", f"[global]\nindex-url = {indexes[0]}\n")
    box.env |= {"PIP_INDEX_URL": None, "PIP_EXTRA_INDEX_URL": indexes[1]}
    write(box / "more.txt", f"--extra-index-url {indexes[2]}\n" + "\n".join(pip))
    keys = {
        "conda": {"channels": channels + box.channels, "packages": conda},
        "pip": {"extra_indexes": indexes[3:], "find_links": links, "requirements": ["more.txt"]},
        "archives": archives,
    }
    box.manifest(**keys)
    printed = []

    def envpack(*arguments, code=0):
        done = box.envpack(*arguments, "-v", "--json", code=code)
        printed.append(done.stdout + done.stderr)
        return done

    envpack("lock", "demo.yaml")
    for file in site.folder.rglob("*.*"):  # so that the lock and the manifest must lead to every file
        if file.is_file():
            (box.cache / "envpack-v1/downloads" / sha256(file)).unlink(missing_ok=True)
    site.is_down = True
    envpack("fetch", "demo.yaml", "--locked", "--to", "kept", code=1)
    site.is_down = False
    envpack("fetch", "demo.yaml", "--locked", "--to", "kept")
    envpack("build", "demo.yaml", "--locked", "-o", "demo.tar.zst")
    envpack("export", "demo.tar.zst", "--format", "sbom", "-o", "sbom.json")
    box.run("zstd", "-d", "demo.tar.zst")
    received = "".join(line for server in [site.server, *site.guarded] for line in server.transcript)
    assert [one for secret, one in site.secrets if (secret in received) == (one == "fragment")] == []

    site.is_down = True
    for one in POSITIONS:
        url = site.url(one, "/absent.tar")
        write(box / "bad.yaml", json.dumps({"name": "bad", "archives": [{"url": url}]}))
        assert "absent.tar" in envpack("lock", "bad.yaml", code=1).stderr
        write(box / "bad.txt", f"-r {url}")
        envpack("lock", "bad.txt", code=2)
    write(box / "more.txt", "\n".join(pip[1:]))
    envpack("lock", "demo.yaml", code=1)

    assert [line for line in "".join(printed).splitlines() if MARK in line] == []
    made = (box.cache, "kept", "demo.lock", "demo.tar", "sbom.json")
    assert files_with_mark(*(box / name for name in made), since=start) == []
    assert site.listed == []
    assert site.other.asked(".whl") and MARK not in "".join(site.other.transcript)


def test_a_url_from_a_server_is_never_expanded(pybox, serve):
    """Neither by envpack, in a page or a lock, nor by uv, in a package's metadata."""
    box, server = pybox, serve(pybox.folder)
    box.env |= {"PRIVATE": MARK, "PIP_INDEX_URL": server.url.replace("//", f"//ada:{MARK}@") + "/simple"}
    other = serve(box.folder)
    name = "linked" + os.urandom(4).hex()
    wheel = box.index.add(name)
    box.envpack("lock", box.manifest(pip=[name]))
    for link in (other.url, other.url.removeprefix("http:")):
        page = f'<a href="{link}/${{PRIVATE}}/{wheel.name}?v=${{PRIVATE}}#sha256={sha256(wheel)}">x</a>'
        write(wheel.parent / "index.html", page)
        box.envpack("fetch", "demo.yaml", "--to", "kept")  # in the end through the lock's hint
        (box.cache / "envpack-v1/downloads" / sha256(wheel)).unlink()
    assert len(other.asked(wheel.name)) >= 2 and MARK not in "".join(other.transcript)

    needed = make_wheel(box / "files", "needed")
    asking = f"needed @ {other.url}/${{PRIVATE}}/${{UV_DEFAULT_INDEX}}/{needed.name}"
    box.index.add("indexed", requires=[asking])
    top = f"{other.url}/files/" + make_wheel(box / "files", "top", requires=[asking]).name
    printed = box.refusal(1, pip=["indexed"]) + box.refusal(1, pip=[top])
    assert other.asked(needed.name) and MARK not in printed + "".join(other.transcript)
    assert "overrides" in printed
    box.manifest(pip={"packages": [top], "overrides": [f"needed @ {other.url}/files/{needed.name}"]})
    assert "needed" in box.pins()


def test_a_build_and_git_still_get_the_variables_that_uv_does_not(pybox):
    files = project_files("needy") | {"noise": os.urandom(9)}
    files["backend.py"] += "import os\nassert os.environ['BUILD_FLAG'] == 'a \"b\"'\n"
    for path, text in files.items():
        write(pybox / "needy" / path, text)
    git_repository(pybox, pybox / "real.git", "moved")
    rule = {"GIT_CONFIG_COUNT": 1, "GIT_CONFIG_KEY_0": f"url.{pybox / 'real.git'}.insteadOf"}
    pybox.env |= rule | {"GIT_CONFIG_VALUE_0": "ssh://git@127.0.0.1:1/moved.git", "BUILD_FLAG": 'a "b"'}
    pybox.manifest(pip=["./needy", "moved @ git+ssh://git@127.0.0.1:1/moved.git"])
    pybox.envpack("fetch", "demo.yaml", "--to", "kept")


def test_a_lock_follows_what_a_query_chooses_and_not_its_token(pybox, serve):
    server = serve(pybox.folder)
    url = f"{server.url}/files/" + make_wheel(pybox / "files", "tool").name

    def is_written(query):
        return pybox.json("lock", pybox.manifest(pip=[f"tool @ {url}?{query}"]))["lock_written"]

    assert is_written("v=1&private_token=first")
    assert not is_written("v=1&private_token=second")
    assert is_written("v=2&private_token=second")

    lock = pybox / "demo.lock"  # as release 0.1.0 wrote it
    lock.write_text(re.sub(r" query:\w+", "?v=2&private_token=second", lock.read_text()))
    pybox.envpack("fetch", "demo.yaml", "--locked", "--to", "kept")


@pytest.mark.parametrize(
    "url", ["source/t/tomlkit-extra/data.tar", "a@b.example/data.tar", "x/t/v1/data.tar"]
)
def test_a_path_that_only_looks_secret_is_kept(box, serve, url):
    write(box / "site" / url, tar_bytes({"data/lib/blob": "x"}))
    box.envpack("lock", box.manifest(archives=[{"url": f"{serve(box / 'site').url}/{url}"}]))
    assert url in (box / "demo.lock").read_text()
