"""Loss layers."""

from __future__ import annotations

from typing import Any, ClassVar

from tensorcli.binding.layers import variant
from tensorcli.binding.rows import Member
from tensorcli.dialects.torch.nn.layer import bind, rows
from tensorcli.dialects.torch.nn.weights import blank, functional, method, op
from tensorcli.dialects.torch.nn.wrappers import Wrapper
from tensorcli.lang.protocols import binary, call
from tensorcli.shapes import equal
from tensorcli.values import Tensor, Unknown, fail

_OLD = "size_average=None, reduce=None, reduction='mean'"


class _Loss(Wrapper):
    _layer_signature = _OLD
    _layer_inputs: ClassVar[str] = "input, target"
    _layer_shown = ""

    def __init__(self, /, *args: object, **kwargs: object) -> None:
        Wrapper.__init__(self, *args, **kwargs)
        own = self.__dict__
        # The old flags win over `reduction`, as they do in PyTorch.
        average, reduce = own.pop("size_average", None), own.pop("reduce", None)
        for flag in (average, reduce):
            if isinstance(flag, Tensor) and equal(flag.count, 1) is False:
                kind = type(self).__name__
                hints = [f"make the loss first, and then call it: nn.{kind}()(output, target)"]
                fail("arguments", f"nn.{kind} is made with options, not with data", hints=hints, raises="RuntimeError")
        if average is not None or reduce is not None:
            own["reduction"] = "none" if reduce is False else "sum" if average is False else "mean"
        for name in ("weight", "pos_weight"):
            if name in own:
                self._layer_put_buffer(name, own[name])

    def forward(self, /, *args: object, **kwargs: object) -> Any:
        inputs = bind(f"{self._layer_kind()}.forward", self._layer_inputs, args, kwargs)
        given = [inputs[name] for name in self._layer_inputs.split(", ")]
        loss = functional(self._layer_function)(*given, **self._layer_options())
        if type(loss) is Unknown and self.reduction != "none":
            return blank((), getattr(given[0], "dtype", None) or "float32")
        return loss


class TripletMarginWithDistanceLoss(_Loss):
    """An anchor, a positive and a negative of one shape give a scalar, unless reduction='none'."""

    _layer_signature = "*, distance_function=None, margin=1.0, swap=False, reduction='mean'"

    def _layer_setup(self) -> None:
        self.distance_function: object = self.distance_function or op("nn.PairwiseDistance")()

    def forward(self, /, *args: object, **kwargs: object) -> Any:
        given = bind("TripletMarginWithDistanceLoss.forward", "anchor, positive, negative", args, kwargs)
        distance = self.distance_function
        near, far = (call(distance, given["anchor"], given[name]) for name in ("positive", "negative"))
        losses = functional("relu")(binary("add", binary("sub", near, far), self.margin))
        return losses if self.reduction == "none" else method(losses, self.reduction)


_WeightedLoss = variant(_Loss, "_WeightedLoss", _layer_signature=f"weight=None, {_OLD}")
_WEIGHTED = ("CrossEntropyLoss", "NLLLoss", "NLLLoss2d", "BCELoss", "MultiMarginLoss", "MultiLabelSoftMarginLoss")
_IGNORING = "weight=None, size_average=None, ignore_index=-100, reduce=None, reduction='mean'"
_PAIR = "input1, input2, target"
_LOSSES = [
    ("L1Loss", "l1_loss", _OLD),
    ("MSELoss", "mse_loss", _OLD),
    ("SmoothL1Loss", "smooth_l1_loss", f"{_OLD}, beta=1.0"),
    ("HuberLoss", "huber_loss", "reduction='mean', delta=1.0"),
    ("CrossEntropyLoss", "cross_entropy", f"{_IGNORING}, label_smoothing=0.0"),
    ("NLLLoss", "nll_loss", _IGNORING),
    ("NLLLoss2d", "nll_loss", _IGNORING),
    ("BCELoss", "binary_cross_entropy", f"weight=None, {_OLD}"),
    ("BCEWithLogitsLoss", "binary_cross_entropy_with_logits", f"weight=None, {_OLD}, pos_weight=None"),
    ("KLDivLoss", "kl_div", f"{_OLD}, log_target=False"),
    (
        "PoissonNLLLoss",
        "poisson_nll_loss",
        "log_input=True, full=False, size_average=None, eps=1e-08, reduce=None, reduction='mean'",
    ),
    ("GaussianNLLLoss", "gaussian_nll_loss", "*, full=False, eps=1e-06, reduction='mean'", "input, target, var"),
    ("SoftMarginLoss", "soft_margin_loss", _OLD),
    ("HingeEmbeddingLoss", "hinge_embedding_loss", f"margin=1.0, {_OLD}"),
    ("MultiMarginLoss", "multi_margin_loss", f"p=1, margin=1.0, weight=None, {_OLD}"),
    ("MultiLabelMarginLoss", "multilabel_margin_loss", _OLD),
    ("MultiLabelSoftMarginLoss", "multilabel_soft_margin_loss", f"weight=None, {_OLD}"),
    ("CosineEmbeddingLoss", "cosine_embedding_loss", f"margin=0.0, {_OLD}", _PAIR),
    ("MarginRankingLoss", "margin_ranking_loss", f"margin=0.0, {_OLD}", _PAIR),
    (
        "TripletMarginLoss",
        "triplet_margin_loss",
        f"margin=1.0, p=2.0, eps=1e-06, swap=False, {_OLD}",
        "anchor, positive, negative",
    ),
    (
        "CTCLoss",
        "ctc_loss",
        "blank=0, reduction='mean', zero_infinity=False",
        "log_probs, targets, input_lengths, target_lengths",
    ),
]

_SAME = "{} and float targets of exactly one shape give a scalar, unless reduction='none'."
_LABELLED = "{} [batch, classes, ...] and int64 labels [batch, ...] give a scalar, unless reduction='none'."
# Help finds the rule of any other loss by the name of its function.
_RULES = {
    "CrossEntropyLoss": _LABELLED.format("Logits") + " The target may also be probabilities of the logits' shape.",
    "NLLLoss2d": _LABELLED.format("Log-probabilities"),
    "BCELoss": _SAME.format("Probabilities"),
    "BCEWithLogitsLoss": _SAME.format("Logits"),
    "KLDivLoss": "Log-probabilities and probabilities broadcast, and give a scalar unless reduction='none'.",
}

ROWS = [
    *rows(
        "loss",
        TripletMarginWithDistanceLoss,
        *(
            variant(
                _WeightedLoss if name in _WEIGHTED else _Loss,
                name,
                _RULES.get(name, ""),
                **dict(zip(("_layer_function", "_layer_signature", "_layer_inputs"), facts)),
            )
            for name, *facts in _LOSSES
        ),
    ),
    Member("nn.modules.loss._Loss", _Loss),
    Member("nn.modules.loss._WeightedLoss", _WeightedLoss),
]
