"""What a model gives, and the loss that each head makes of its labels."""

from __future__ import annotations

from typing import Any

from tensorcli.binding.rows import Member
from tensorcli.dialects.torch.nn.weights import functional, method
from tensorcli.lang.protocols import get_item, set_item
from tensorcli.shapes import Size, equal
from tensorcli.values import Object, Tensor, Unknown, fail, unsupported

_CACHE = "past_key_values"  # newer releases also call it `cache`


class ModelOutput(dict[str, Any], Object):
    """A dict of the fields that are not None, which can also be read as attributes and by position."""

    _complete = True
    _fields: tuple[str, ...] = ()

    def __init__(self, **fields: object) -> None:
        self.__dict__["_fields"] = names = (*self._fields, *(name for name in fields if name not in self._fields))
        dict.update(self, {name: fields[name] for name in names if fields.get(name) is not None})

    def __getattr__(self, name: str) -> Any:
        name = _CACHE if name == "cache" else name
        if name not in self._fields and name not in self:
            raise AttributeError(name)
        return dict.get(self, name)

    def __setattr__(self, name: str, value: object) -> None:
        set_item(self, name, value) if name in self else super().__setattr__(name, value)

    def __getitem__(self, key: Any) -> Any:
        by_name = isinstance(key, str)
        return get_item(dict(self) if by_name else self.to_tuple(), _CACHE if by_name and key == "cache" else key)

    def to_tuple(self) -> tuple[object, ...]:
        return tuple(dict.values(self))


class OpenOutput(Object):
    """Of a model whose family is not known, and so may have other fields. The first `sure` have their positions."""

    def __init__(self, known: ModelOutput, sure: int) -> None:
        self._known, self._sure = known, sure

    def __getattr__(self, name: str) -> Any:
        if name == "pooler_output":
            Unknown("this model's config.json is not on this machine, and not every model has a pooler").report()
        return getattr(self.__dict__.get("_known"), name) if name in self.__dict__["_known"]._fields else self._lacks()

    def _lacks(self) -> Unknown:
        return Unknown("this model's config.json is not on this machine, so its other outputs are not known")

    def __getitem__(self, key: object) -> Any:
        if isinstance(key, str) and key in self._known:
            return getattr(self, key)
        return self._known[key] if isinstance(key, int) and 0 <= key < self._sure else self._lacks()


def token_loss(logits: Any, labels: object, classes: Size) -> Any:
    return functional("cross_entropy")(method(logits, "view", -1, classes), method(labels, "reshape", -1))


def sequence_loss(logits: Any, labels: object, classes: Size, config: Any) -> Any:
    """The first labels decide the kind of problem, unless the config names it."""
    problem = config.problem_type
    if not isinstance(labels, Tensor):
        raise (labels if isinstance(labels, Unknown) else Unknown("these labels are not a tensor")).blocks()
    if problem is None:
        whole, single = labels.dtype in ("int64", "int32"), equal(classes, 1)
        if single is None and not whole:
            unsupported("the loss depends on num_labels, which is not known")
        problem = "regression" if single else f"{'single' if whole else 'multi'}_label_classification"
        config.problem_type = problem
    if problem == "single_label_classification":
        return token_loss(logits, labels, classes)
    if problem == "multi_label_classification":
        return functional("binary_cross_entropy_with_logits")(logits, labels)
    if problem != "regression":
        unsupported("the config's problem_type is not known")
    if classes == 1:
        logits, labels = method(logits, "squeeze"), method(labels, "squeeze")
    return functional("mse_loss")(logits, labels)


def span_loss(logits: Any, positions: Any) -> Any:
    if isinstance(positions, Tensor) and positions.rank > 1:
        positions = method(positions, "squeeze", -1)
    # The library clamps the positions, so their values cannot be out of range.
    return functional("cross_entropy")(logits, method(positions, "clamp", 0, 0))


def require_padding(config: Any, batch: Size) -> None:
    """A decoder classifies a text by its last token, which it finds by the padding."""
    if config.pad_token_id is None and equal(batch, 1) is False:
        message = "a decoder classifies only one text at a time unless its config has a pad_token_id"
        fail("value", message, hints=["set model.config.pad_token_id"], raises="ValueError")


_OF_CLASSIFIERS = {"_fields": ("loss", "logits", "hidden_states", "attentions")}

ROWS = [
    Member(f"modeling_outputs.{name}", type(name, (ModelOutput,), _OF_CLASSIFIERS))
    for name in ("SequenceClassifierOutput", "TokenClassifierOutput", "MaskedLMOutput", "CausalLMOutput")
]
