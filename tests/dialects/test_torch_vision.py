"""torchvision's models and layers. Each expected value is what torchvision gives."""

import pytest

from tests.support import check, findings, shapes

IMPORTS = "import torch, torch.nn as nn\nfrom torchvision import models, ops\n"


@pytest.mark.parametrize(
    ("make", "count"),
    [
        ("models.swin_t()", 28_288_354),
        ("models.get_model('regnet_y_400mf')", 4_344_144),
        ("models.mobilenet_v3_small()", 2_542_856),
        ("torch.hub.load('pytorch/vision:v0.10.0', 'resnet18', pretrained=True)", 11_689_512),
    ],
)
def test_a_classifier_has_its_parameters_and_classes(make, count):
    report = check(
        f"{IMPORTS}m = {make}\nprint(sum(p.numel() for p in m.parameters()))\ny = m(torch.rand(2, 3, 70, 50))"
    )
    assert (report["status"], int(report["stdout"]), report["variables"]["y"]["shape"]) == ("ok", count, [2, 1000])


def test_an_extractor_stops_at_its_last_layer():
    program = """
m = models.resnet18()
m.fc = nn.Linear(3, 3)
extract = models.feature_extraction.create_feature_extractor(m, {"layer1": "a", "layer3.0.conv1": "b"})
a, b = extract(torch.rand(2, 3, 64, 64)).values()
"""
    assert shapes(IMPORTS + program) == {"a": [2, 64, 16, 16], "b": [2, 256, 4, 4]}


def test_the_layers_of_ops():
    program = """
block = nn.Sequential(ops.Conv2dNormActivation(3, 8, (3, 5)), ops.FrozenBatchNorm2d(8), ops.SqueezeExcitation(8, 2))
y = ops.MLP(6, [4, 5])(block(torch.rand(1, 3, 7, 6)))
"""
    assert shapes(IMPORTS + program) == {"y": [1, 8, 7, 5]}


def test_a_model_is_chosen_by_its_name():
    assert shapes(f"{IMPORTS}y = models.__dict__['alexnet'](num_classes=4)(torch.rand(1, 3, 64, 64))") == {"y": [1, 4]}


def test_an_image_folder_has_a_loader():
    program = """
from torchvision import datasets, transforms
folder = datasets.ImageFolder("cats")
y = transforms.ToTensor()(folder.loader(folder.samples[0][0]).resize((8, 6)))
"""
    assert shapes(IMPORTS + program) == {"y": [3, 6, 8]}


@pytest.mark.parametrize(
    ("call", "code"),
    [
        ("transforms.ToPILImage(mode='L')(torch.rand(3, 4, 5))", "channels"),
        ("transforms.RandomCrop.get_params(torch.rand(3, 30, 50), (40, 24))", "window-size"),
    ],
)
def test_a_transform_refuses_what_does_not_fit(call, code):
    assert findings(check(f"import torch\nfrom torchvision import transforms\n{call}")) == [(code, 3)]
