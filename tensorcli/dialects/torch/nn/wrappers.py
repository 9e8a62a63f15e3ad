"""Layers that only pass their constructor's arguments on to a function of `torch.nn.functional`."""

from __future__ import annotations

from functools import partial
from typing import Any, ClassVar

from tensorcli.binding.layers import variant
from tensorcli.binding.signature import written_signature
from tensorcli.dialects.torch.nn.convolution import SPATIAL, repeated
from tensorcli.dialects.torch.nn.layer import Layer, require_probability, rows
from tensorcli.dialects.torch.nn.weights import functional, op
from tensorcli.lang.protocols import text_of, truth


class Wrapper(Layer):
    _layer_function: ClassVar[str]
    _layer_fixed: ClassVar[dict[str, object]] = {}

    def _layer_options(self) -> dict[str, object]:
        """Only what differs from the default is passed, which costs less to bind."""
        own = self.__dict__
        given = {
            name: value
            for name, _, default in written_signature(self._layer_signature).parameters.values()
            if (value := own.get(name, own["_buffers"].get(name))) is not default
        }
        return self._layer_fixed | given

    def _layer_apply(self, input: object, *others: object, **more: object) -> Any:
        x = self._layer_input(input)
        return self._layer_run(functional(self._layer_function), x, *others, **self._layer_options(), **more)

    def forward(self, input: object) -> Any:
        return self._layer_apply(input)


class _DropoutNd(Wrapper):
    _layer_shown = "p= inplace="

    def _layer_setup(self) -> None:
        require_probability(self.p)

    def _layer_options(self) -> dict[str, object]:
        return {"p": self.p, "training": truth(self.training) is not False}


class _Pool(Wrapper):
    _layer_tuples = 0  # some keep each size as a tuple of this length

    def _layer_setup(self) -> None:
        own = self.__dict__
        if own["stride"] is None:
            own["stride"] = own["kernel_size"]
        for name in ("kernel_size", "stride", "padding") if self._layer_tuples else ():
            own[name] = repeated(own[name], self._layer_tuples)


class _Unpool(_Pool):
    def forward(self, input: object, indices: object = None, output_size: object = None) -> Any:
        return self._layer_apply(input, indices, output_size=output_size)


class _Pad(Wrapper):
    """The last axes grow by `padding`: a pair for each, starting from the last."""

    _layer_axes: ClassVar[int]
    _layer_mode: ClassVar[str]

    def _layer_setup(self) -> None:
        self.padding: Any = repeated(self.padding, 2 * self._layer_axes)
        if self._layer_mode == "constant":
            self.__dict__.setdefault("value", 0.0)

    def forward(self, input: object) -> Any:
        x = self._layer_input(input)
        return self._layer_run(functional("pad"), x, self.padding, self._layer_mode, self.__dict__.get("value"))


class _Pair(Wrapper):
    _layer_shown = ""

    def forward(self, x1: object, x2: object = None) -> Any:
        return self._layer_apply(x1, self._layer_input(x2))


class Flatten(Layer):
    """The axes from start_dim to end_dim become one. By default the batch stays."""

    _layer_signature = "start_dim=1, end_dim=-1"

    def forward(self, input: object) -> Any:
        x = self._layer_input(input)
        return self._layer_run(op("flatten"), x, self.start_dim, self.end_dim)


class Unflatten(Layer):
    """The axis `dim` is split into unflattened_size."""

    _layer_signature = "dim, unflattened_size"

    def forward(self, input: object) -> Any:
        return self._layer_run(op("unflatten"), self._layer_input(input), self.dim, self.unflattened_size)


class Upsample(Wrapper):
    """[batch, channels, *sizes] gets the sizes `size`, or floor(size * scale_factor)."""

    _layer_signature = "size=None, scale_factor=None, mode='nearest', align_corners=None, recompute_scale_factor=None"
    _layer_function = "interpolate"

    def _layer_setup(self) -> None:
        if isinstance(self.scale_factor, int):
            self.scale_factor: object = float(self.scale_factor)

    def extra_repr(self) -> str:
        name = "size" if self.scale_factor is None else "scale_factor"
        return f"{name}={text_of(getattr(self, name))}, mode={(self._layer_fixed or self.__dict__)['mode']!r}"


class Softmax2d(Layer):
    """Keeps the shape of [batch, channels, height, width]."""

    def forward(self, input: object) -> Any:
        x = self._layer_input(input)
        self._layer_rank(x, {4: "batch, channels, height, width", 3: "channels, height, width"}, raises="ValueError")
        return self._layer_run(functional("softmax"), x, -3)


class PReLU(Layer):
    """Keeps the shape. num_parameters is 1, or the size of axis 1."""

    _layer_signature = "num_parameters=1, init=0.25, device=None, dtype=None"
    _layer_shown = "num_parameters="

    def _layer_setup(self) -> None:
        self._layer_weight("weight", (self.num_parameters,), "full", self.init)

    def forward(self, input: object) -> Any:
        x = self._layer_input(input)
        if self.num_parameters != 1 and x.rank > 1:
            self._layer_width(x, 1, self.num_parameters, "channel", "channels")
        return self._layer_run(functional("prelu"), x, self.weight)


_INPLACE = "inplace=False"
_ACTIVATIONS = {
    "ReLU relu": _INPLACE,
    "LeakyReLU leaky_relu": f"negative_slope=0.01, {_INPLACE}",
    "RReLU rrelu": f"lower=0.125, upper=0.3333333333333333, {_INPLACE}",
    "ELU elu": f"alpha=1.0, {_INPLACE}",
    "CELU celu": f"alpha=1.0, {_INPLACE}",
    "SELU selu": _INPLACE,
    "GELU gelu": "approximate='none'",
    "SiLU silu": _INPLACE,
    "Mish mish": _INPLACE,
    "Sigmoid sigmoid": "",
    "LogSigmoid logsigmoid": "",
    "Tanh tanh": "",
    "Tanhshrink tanhshrink": "",
    "Hardsigmoid hardsigmoid": _INPLACE,
    "Hardswish hardswish": _INPLACE,
    "Hardshrink hardshrink": "lambd=0.5",
    "Softshrink softshrink": "lambd=0.5",
    "Softplus softplus": "beta=1.0, threshold=20.0",
    "Softsign softsign": "",
    "Threshold threshold": f"threshold, value, {_INPLACE}",
    "Softmax softmax": "dim=None",
    "Softmin softmin": "dim=None",
    "LogSoftmax log_softmax": "dim=None",
}
_DROPOUTS = ("Dropout dropout", "AlphaDropout alpha_dropout", "FeatureAlphaDropout feature_alpha_dropout")
_WINDOW = "kernel_size, stride=None, padding=0"
_PATCHES = "kernel_size, dilation=1, padding=0, stride=1"
_SHOWN = {"Hardshrink": "lambd", "Softshrink": "lambd", "Hardsigmoid": "", "Hardswish": ""}
_PADS = {"Zero": "constant", "Reflection": "reflect", "Replication": "replicate", "Circular": "circular"}


def _wrapper(base: type[Layer], names: str, signature: str, **more: object) -> Any:
    name, function = names.split()
    members = {"function": function, "signature": signature, "shown": _SHOWN.get(name, base._layer_shown), **more}
    return variant(base, name, **{f"_layer_{key}": value for key, value in members.items()})


def _pools(n: int) -> list[type]:
    average = f"{_WINDOW}, ceil_mode=False, count_include_pad=True" + ", divisor_override=None" * (n > 1)
    largest, window = f"{_WINDOW}, dilation=1, return_indices=False, ceil_mode=False", "kernel_size= stride= padding="
    pool = partial(_wrapper, unknown_rank=n + 2)
    return [
        pool(_Pool, f"MaxPool{n}d max_pool{n}d", largest, shown=f"{window} dilation= ceil_mode="),
        pool(_Pool, f"AvgPool{n}d avg_pool{n}d", average, shown=window, tuples=int(n == 1)),
        pool(Wrapper, f"LPPool{n}d lp_pool{n}d", "norm_type, kernel_size, stride=None, ceil_mode=False"),
        pool(Wrapper, f"AdaptiveAvgPool{n}d adaptive_avg_pool{n}d", "output_size"),
        pool(
            Wrapper,
            f"AdaptiveMaxPool{n}d adaptive_max_pool{n}d",
            "output_size, return_indices=False",
            shown="output_size=",
        ),
        pool(_Unpool, f"MaxUnpool{n}d max_unpool{n}d", _WINDOW, tuples=n),
    ]


def _pads(n: int) -> list[type]:
    def pad(kind: str, mode: str, signature: str = "padding", shown: str | None = "padding") -> type:
        name = f"{kind}Pad{n}d"
        return variant(_Pad, name, _layer_axes=n, _layer_mode=mode, _layer_signature=signature, _layer_shown=shown)

    return [*(pad(*entry) for entry in _PADS.items()), pad("Constant", "constant", "padding, value", None)]


_Hardtanh = _wrapper(Wrapper, "Hardtanh hardtanh", f"min_val=-1.0, max_val=1.0, {_INPLACE}")

ROWS = [
    *rows("activation", *(_wrapper(Wrapper, *entry) for entry in _ACTIVATIONS.items()), PReLU, Softmax2d),
    *rows(
        "activation", _Hardtanh, _wrapper(_Hardtanh, "ReLU6 relu6", _INPLACE), _wrapper(Wrapper, "GLU glu", "dim=-1")
    ),
    *rows(
        "dropout",
        *(
            _wrapper(_DropoutNd, names, f"p=0.5, {_INPLACE}")
            for names in (*_DROPOUTS, *(f"Dropout{n}d dropout{n}d" for n in SPATIAL))
        ),
    ),
    *rows("pooling", *(kind for n in SPATIAL for kind in _pools(n))),
    *rows("padding", *(kind for n in SPATIAL for kind in _pads(n))),
    *rows("flatten", Flatten, Unflatten),
    *rows(
        "upsampling",
        Upsample,
        *(
            variant(
                Upsample,
                name,
                _layer_signature="size=None, scale_factor=None",
                _layer_fixed=fixed,
                _layer_unknown_rank=4,
            )
            for name, fixed in (
                ("UpsamplingNearest2d", {"mode": "nearest"}),
                ("UpsamplingBilinear2d", {"mode": "bilinear", "align_corners": True}),
            )
        ),
    ),
    *rows(
        "pixelshuffle",
        _wrapper(Wrapper, "PixelShuffle pixel_shuffle", "upscale_factor"),
        _wrapper(Wrapper, "PixelUnshuffle pixel_unshuffle", "downscale_factor"),
    ),
    *rows("channelshuffle", _wrapper(Wrapper, "ChannelShuffle channel_shuffle", "groups")),
    *rows(
        "fold",
        _wrapper(Wrapper, "Unfold unfold", _PATCHES, unknown_rank=4),
        _wrapper(Wrapper, "Fold fold", f"output_size, {_PATCHES}", unknown_rank=3),
    ),
    *rows(
        "normalization",
        _wrapper(
            Wrapper,
            "LocalResponseNorm local_response_norm",
            "size, alpha=0.0001, beta=0.75, k=1.0",
            shown="size alpha= beta= k=",
        ),
    ),
    *rows(
        "distance",
        _wrapper(_Pair, "CosineSimilarity cosine_similarity", "dim=1, eps=1e-08"),
        _wrapper(_Pair, "PairwiseDistance pairwise_distance", "p=2.0, eps=1e-06, keepdim=False"),
    ),
]
