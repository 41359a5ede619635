"""Real frameworks for Windows and Arm, under Wine and QEMU."""

import json
import shutil

import pytest
from support import real
from support.packages import write, zip_bytes
from support.sandbox import ROOT

ERNIE = """
import paddle
from paddlenlp.transformers import ErnieConfig, ErnieForSequenceClassification
paddle.set_device("cpu")
config = ErnieConfig(vocab_size=50, hidden_size=16, num_hidden_layers=1, num_attention_heads=2,
                     intermediate_size=32, max_position_embeddings=16)
model = ErnieForSequenceClassification(config)
logits = model(paddle.randint(1, 50, [2, 8]))
paddle.nn.functional.cross_entropy(logits, paddle.to_tensor([0, 1])).backward()
print("trained" if model.ernie.embeddings.word_embeddings.weight.grad.abs().sum() > 0 else "no gradient")
"""
BACKPROPAGATION = (
    "import torch; x = torch.tensor(3.0, requires_grad=True); (x * x).backward(); print(x.grad.item())"
)


@pytest.fixture
def story(windows):
    shutil.copy(ROOT / "manifests/paddlenlp-windows.yaml", windows / "story.yaml")
    cudnn = windows.compile("cudnn64_7.dll", "long long cudnnGetVersion(void) { return 7605; }", "-shared")
    archive = zip_bytes({"cuda/bin/cudnn64_7.dll": cudnn.read_bytes(), "cuda/include/cudnn.h": ""})
    write(windows / "cudnn-10.2-windows10-x64-v7.6.5.32.zip", archive)
    return windows


def build_changed(box, old, new, **options):
    text = (box / "story.yaml").read_text()
    assert old in text
    manifest = write(box / "changed.yaml", text.replace(old, new))
    return real.envpack("build", manifest, "-o", box / "changed.tar.zst", **options).stderr


def test_paddlenlp_trains_on_windows_before_and_after_a_move(story):
    box = story
    done = real.envpack("build", box / "story.yaml", "-o", box / "story.tar.zst", "--json")
    assert json.loads(done.stdout)["rehearsal"]["verdict"] == "passed", done.stderr
    box.install(box / "story.tar.zst")
    write(box / "ernie.py", ERNIE)
    train = ['call "%P%\\Scripts\\activate.bat"', "python ernie.py"]
    assert box.batch(*train)[-1] == "trained"
    box.prefix = box.prefix.rename(box / "moved here")
    box.offline("relocate", "--prefix", box.prefix)
    assert box.batch(*train)[-1] == "trained"


def test_the_missing_paddle_is_named(story):
    assert "needs Paddle" in build_changed(story, "paddlepaddle-gpu==2.4.2, ", "")


def test_a_driver_that_is_too_old_is_refused(story):
    assert "441.22" in build_changed(story, "driver: 441.22", "driver: 426.00", code=4)


def test_pytorch_for_arm_backpropagates(arm):
    real.envpack("init", arm / "arm.yaml", "--platform", "linux-aarch64", "--framework", "torch", "--cpu")
    real.envpack("build", arm / "arm.yaml", "-o", arm / "arm.tar.zst", "--strict")
    arm.install(arm / "arm.tar.zst", None, "--no-check")
    assert arm.python(BACKPROPAGATION) == "6.0"


def test_pytorch_with_cuda_passes_the_audit_for_a_gh200(arm):
    server = {"platform": "linux-aarch64", "glibc": "2.35", "driver": "580.65.06", "gpus": ["9.0"]}
    host = write(arm / "gh200.json", json.dumps(server))
    real.envpack("init", arm / "gh200.yaml", "--target-host", host, "--framework", "torch")
    real.envpack("build", arm / "gh200.yaml", "-o", arm / "gh200.tar.zst", "--no-rehearse")
    needs = arm.json("inspect", "gh200.tar.zst")["requirements"]
    assert needs["cuda"] == "13.0" and "sm_90" in json.dumps(needs)
