"""Every example manifest passes its rehearsal with no warning."""

import json
import re
import shutil

import pytest
from support.sandbox import ENVPACK, ROOT, run

# test_real_models.py and test_other_platforms.py build the others, with stand-ins for what they cannot get.
EXAMPLES = sorted(
    file.stem
    for file in ROOT.glob("manifests/*.yaml")
    if not re.search("^(prefetch|archives):", file.read_text(), re.M)
)


@pytest.mark.parametrize("name", EXAMPLES)
def test_it_builds_with_strict(tmp_path, name):
    for file in ROOT.glob(f"manifests/{name}.[ty][xa]*"):
        shutil.copy(file, tmp_path)
    done = run(ENVPACK, "build", f"{name}.yaml", "--strict", "--json", cwd=tmp_path, code=None)
    shutil.rmtree(tmp_path)
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout)["rehearsal"]["verdict"] == "passed"
    print(done.stderr)
