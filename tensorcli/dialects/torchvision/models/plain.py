"""AlexNet and VGG."""

from __future__ import annotations

from functools import partial

from tensorcli.dialects.torchvision.models.parts import Classifier, layer, model_rows
from tensorcli.shapes import Size


class AlexNet(Classifier):
    def __init__(self, classes: Size) -> None:
        features: list[object] = []
        stages = ((3, 64, 11, 4, 2), (64, 192, 5, 1, 2), (192, 384, 3, 1, 1), (384, 256, 3, 1, 1), (256, 256, 3, 1, 1))
        for number, sizes in enumerate(stages):
            features += [layer("Conv2d", *sizes), layer("ReLU", inplace=True)]
            features += [layer("MaxPool2d", 3, 2)] * (number in (0, 1, 4))
        head: list[object] = []
        for width in (256 * 6 * 6, 4096):
            head += [layer("Dropout"), layer("Linear", width, 4096), layer("ReLU", inplace=True)]
        super().__init__(features, 6, [*head, layer("Linear", 4096, classes)])


class VGG(Classifier):
    def __init__(self, depths: tuple[int, ...], normed: bool, classes: Size) -> None:
        features: list[object] = []
        inputs = 3
        for depth, width in zip(depths, (64, 128, 256, 512, 512)):
            for _ in range(depth):
                features.append(layer("Conv2d", inputs, width, 3, padding=1))
                features += [*[layer("BatchNorm2d", width)] * normed, layer("ReLU", inplace=True)]
                inputs = width
            features.append(layer("MaxPool2d", 2, 2))
        head: list[object] = []
        for width in (512 * 7 * 7, 4096):
            head += [layer("Linear", width, 4096), layer("ReLU", inplace=True), layer("Dropout")]
        super().__init__(features, 7, [*head, layer("Linear", 4096, classes)])


_DEPTHS = {11: (1, 1, 2, 2, 2), 13: (2, 2, 2, 2, 2), 16: (2, 2, 3, 3, 3), 19: (2, 2, 4, 4, 4)}

ROWS = [
    *model_rows("AlexNet", AlexNet),
    *(
        row
        for count, depths in _DEPTHS.items()
        for normed in (False, True)
        for row in model_rows(f"VGG{count}{'_BN' * normed}", partial(VGG, depths, normed))
    ),
]
