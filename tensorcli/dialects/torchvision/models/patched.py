"""The models that start by cutting an image into patches: the vision transformer and ConvNeXt."""

from __future__ import annotations

from functools import partial
from typing import Any

from tensorcli.binding.layers import variant
from tensorcli.diagnostics import Clash
from tensorcli.dialects.torch.nn.containers import Sequential, named
from tensorcli.dialects.torch.nn.layer import Layer
from tensorcli.dialects.torch.nn.module import Module
from tensorcli.dialects.torch.nn.norms import LayerNorm
from tensorcli.dialects.torch.nn.weights import as_parameter, initial, method, op
from tensorcli.dialects.torch.policy import POLICY
from tensorcli.dialects.torchvision.layers import Conv2dNormActivation, Permute
from tensorcli.dialects.torchvision.models.parts import Classifier, layer, model_rows, stochastic_depth, through
from tensorcli.lang.protocols import binary, call, get_item
from tensorcli.shapes import Size, shape_text
from tensorcli.values import operand, require_equal

_MLPBlock = variant(Sequential, "MLPBlock")


def _weights(*shape: Size) -> object:
    return as_parameter(initial(shape, POLICY.default_float, "full", 0))


class EncoderBlock(Module):
    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.num_heads, self.ln_1 = heads, layer("LayerNorm", width)
        self.self_attention = layer("MultiheadAttention", width, heads, batch_first=True)
        self.dropout, self.ln_2 = layer("Dropout", 0.0), layer("LayerNorm", width)
        first = layer("Linear", width, 4 * width), layer("GELU"), layer("Dropout", 0.0)
        self.mlp = _MLPBlock(*first, layer("Linear", 4 * width, width), layer("Dropout", 0.0))

    def forward(self, input: object) -> Any:
        normed = call(self.ln_1, input)
        x = binary("add", get_item(call(self.self_attention, normed, normed, normed, need_weights=False), 0), input)
        return binary("add", x, through(self, x, "ln_2 mlp"))


class Encoder(Module):
    def __init__(self, steps: Size, depth: int, width: int, heads: int) -> None:
        super().__init__()
        self.pos_embedding, self.dropout = _weights(1, steps, width), layer("Dropout", 0.0)
        self.layers = named({f"encoder_layer_{n}": EncoderBlock(width, heads) for n in range(depth)})
        self.ln = layer("LayerNorm", width)

    def forward(self, input: object) -> Any:
        return through(self, binary("add", input, self.pos_embedding), "dropout layers ln")


class VisionTransformer(Layer):
    def __init__(self, patch: int, depth: int, width: int, heads: int, classes: Size, image_size: Size = 224) -> None:
        Layer.__init__(self)
        self.image_size, self.patch_size, self.num_classes = image_size, patch, classes
        self.hidden_dim, self.mlp_dim, self.seq_length = (
            width,
            4 * width,
            (image_size // patch) * (image_size // patch) + 1,
        )
        self.conv_proj, self.class_token = layer("Conv2d", 3, width, patch, patch), _weights(1, 1, width)
        self.encoder = Encoder(self.seq_length, depth, width, heads)
        self.heads = named({"head": layer("Linear", width, classes)})

    def _process_input(self, input: object) -> Any:
        x = self._layer_input(input)
        self._layer_rank(x, {4: "batch, channels, height, width"}, raises="ValueError")
        for side in x.shape[2:]:
            if require_equal(self.image_size, side) is None:
                named = operand(x, "its input")
                problem = (
                    f"takes images of {self.image_size} by {self.image_size}, and {named.name} is {shape_text(x.shape)}"
                )
                self._layer_fail(
                    "input-shape", problem, named, clash=Clash(self.image_size, side), raises="AssertionError"
                )
        return method(method(call(self.conv_proj, x), "flatten", 2), "transpose", 1, 2)

    def forward(self, x: object) -> Any:
        patches = self._process_input(x)
        tokens = op("cat")([method(self.class_token, "expand", patches.shape[0], -1, -1), patches], 1)
        return call(self.heads, get_item(call(self.encoder, tokens), (slice(None), 0)))


class LayerNorm2d(LayerNorm):
    def forward(self, input: object) -> Any:
        return op("permute")(super().forward(op("permute")(input, (0, 2, 3, 1))), (0, 3, 1, 2))


class CNBlock(Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        first = layer("Conv2d", width, width, 7, padding=3, groups=width), Permute([0, 2, 3, 1]), LayerNorm(width)
        dense = layer("Linear", width, 4 * width), layer("GELU"), layer("Linear", 4 * width, width)
        self.block, self.layer_scale = Sequential(*first, *dense, Permute([0, 3, 1, 2])), _weights(width, 1, 1)
        self.stochastic_depth = stochastic_depth()

    def forward(self, input: object) -> Any:
        return binary("add", binary("mul", self.layer_scale, call(self.block, input)), input)


class ConvNeXt(Classifier):
    def __init__(self, width: int, middle: int, classes: Size) -> None:
        features: list[object] = [Conv2dNormActivation(3, width, 4, 4, 0, 1, LayerNorm2d, None, bias=True)]
        for stage, count in enumerate((3, 3, middle, 3)):
            if stage:
                features.append(Sequential(LayerNorm2d(width), layer("Conv2d", width, 2 * width, 2, 2)))
                width *= 2
            features.append(Sequential(*(CNBlock(width) for _ in range(count))))
        super().__init__(features, 1, [LayerNorm2d(width), layer("Flatten"), layer("Linear", width, classes)])

    def forward(self, x: object) -> Any:
        return through(self, x, "features avgpool classifier")


_TRANSFORMERS = {"B": (12, 768, 12), "L": (24, 1024, 16)}
_CONVNEXTS = {"Tiny": (96, 9), "Small": (96, 27), "Base": (128, 27), "Large": (192, 27)}

ROWS = [
    *(
        row
        for name, sizes in _TRANSFORMERS.items()
        for patch in (16, 32)
        for row in model_rows(f"ViT_{name}_{patch}", partial(VisionTransformer, patch, *sizes), options="image_size")
    ),
    *(row for name, sizes in _CONVNEXTS.items() for row in model_rows(f"ConvNeXt_{name}", partial(ConvNeXt, *sizes))),
]
