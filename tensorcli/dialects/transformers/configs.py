"""Configs: the sizes of a model, and the family that it belongs to."""

from __future__ import annotations

from typing import Any, NamedTuple

from tensorcli.binding.rows import Member
from tensorcli.dialects.transformers import hub
from tensorcli.lang.frames import fresh
from tensorcli.lang.protocols import call, length
from tensorcli.values import Object, Unknown, disk, unsupported
from tensorcli.values.arguments import harmless
from tensorcli.values.settings import doubt_settings

SIZES = ("vocab_size", "hidden_size", "num_hidden_layers", "num_attention_heads", "max_position_embeddings")
_INNER = "intermediate_size"
_COMMON = {"output_hidden_states": False, "output_attentions": False, "return_dict": True, "problem_type": None}


class Family(NamedTuple):
    title: str  # that the names of its classes start with
    model_type: str
    body: str  # the attribute under which a model with a head has the rest
    sizes: tuple[int, ...] = ()  # the defaults of SIZES, and then of intermediate_size
    pad: int | None = None
    decoder: bool = False
    aliases: dict[str, str] = {}  # noqa: RUF012


_DISTILLED = {"hidden_size": "dim", "num_hidden_layers": "n_layers", "num_attention_heads": "n_heads"}
_GPT2 = dict(zip(SIZES[1:], ("n_embd", "n_layer", "n_head", "n_positions")))
FAMILIES = (
    Family("Bert", "bert", "bert", (30522, 768, 12, 12, 512, 3072), 0),
    Family("Roberta", "roberta", "roberta", (50265, 768, 12, 12, 512, 3072), 1),
    Family("XLMRoberta", "xlm-roberta", "roberta", (30522, 768, 12, 12, 512, 3072), 1),
    Family("DistilBert", "distilbert", "distilbert", (30522, 768, 6, 12, 512), 0, aliases=_DISTILLED),
    Family("GPT2", "gpt2", "transformer", (50257, 768, 12, 12, 1024), decoder=True, aliases=_GPT2),
    Family("Llama", "llama", "model", (32000, 4096, 32, 32, 2048, 11008), decoder=True),
    Family("Mistral", "mistral", "model", (32000, 4096, 32, 32, 131072, 14336), decoder=True),
    Family("Qwen2", "qwen2", "model", (151936, 4096, 32, 32, 32768, 22016), decoder=True),
)
ANY = Family("Auto", "", "inner_model")  # of a model whose config.json is not here


class PretrainedConfig(Object):
    """Sizes and settings. Those of a pretrained model that is not in the local cache are symbols."""

    _family = ANY
    num_labels: Any

    def __init__(self, **settings: Any) -> None:
        family = self._family
        defaults = {**_COMMON, **dict(zip((*SIZES, _INNER), family.sizes)), "pad_token_id": family.pad, "num_labels": 2}
        self.update(defaults | ({"model_type": family.model_type} if family is not ANY else {}))
        doubt_settings(type(self).__name__, {name: value for name, value in settings.items() if "act" in name})
        self.update(settings)

    def __setattr__(self, name: str, value: object) -> None:
        if name == "id2label" and value is not None:
            super().__setattr__("num_labels", length(value))
        super().__setattr__(self._family.aliases.get(name, name), value)

    def __getattr__(self, name: str) -> Any:
        if name in self._family.aliases:
            return getattr(self, self._family.aliases[name])
        if name == "use_return_dict":
            return self.return_dict
        if (
            name.endswith(("dropout", "_prob", "_pdrop", "_eps", "_epsilon", "_range", "_theta"))
            and "classifier" not in name
        ):
            return Unknown(f"the config's {name} is not known", float)
        if name.startswith("_"):
            raise AttributeError(name)
        return Unknown(f"the config's {name} is not known")

    def update(self, config_dict: dict[str, object]) -> None:
        for name, value in config_dict.items():
            if not name.startswith("_"):
                setattr(self, name, value)

    @classmethod
    def from_pretrained(cls, pretrained_model_name_or_path: object, **options: Any) -> object:
        return loaded(cls, pretrained_model_name_or_path, options)

    @harmless("...")
    def save_pretrained(self, save_directory: object) -> None:
        hub.note_saved(save_directory)


CONFIGS = {
    family.model_type: type(f"{family.title}Config", (PretrainedConfig,), {"_family": family}) for family in FAMILIES
}


class _VisionConfig(PretrainedConfig):
    """That of a vision transformer. Only one that is loaded has its sizes."""

    def __init__(self, **settings: Any) -> None:
        self.update(settings.pop("vision_config", None) or settings)  # the file may be of a text and an image model


_OF_VISION = (*SIZES[1:4], _INNER, "image_size", "patch_size")
_VISION = [type(f"{name}Config", (_VisionConfig,), {}) for name in ("ViT", "CLIPVision", "SiglipVision")]


def loaded(kind: type[PretrainedConfig] | None, name: object, options: dict[str, Any]) -> Any:
    """The config of the model `name`, as a `kind` or else as the class that its config.json names."""
    saved = hub.saved_config(name, options)
    if "return_unused_kwargs" in options:
        unsupported("return_unused_kwargs is not supported")
    if saved is not None:
        config = call(kind or CONFIGS.get(str(saved.get("model_type")), PretrainedConfig), **fresh(saved))
    elif kind is None or kind is PretrainedConfig or kind in CONFIGS.values():
        config = (kind or PretrainedConfig)()
        config.update({size: hub.open_size(name, size) for size in (*SIZES, _INNER, "num_labels")})
        if config._family is ANY:
            disk.assume(name, "is a text encoder or decoder")
        config.pad_token_id = Unknown("the config's pad_token_id is not known")
    elif kind in _VISION:
        config = kind(**{size: hub.open_size(name, size) for size in _OF_VISION})
    else:
        return Unknown("the config.json of this model is not on this machine")
    if isinstance(config, PretrainedConfig):
        config.update(options)
    return config


class AutoConfig(Object):
    """The config in a folder or in the local cache. That of any other model has symbols for its sizes."""

    @staticmethod
    def from_pretrained(pretrained_model_name_or_path: object, **options: Any) -> object:
        return loaded(None, pretrained_model_name_or_path, options)


ROWS = [
    Member("AutoConfig", AutoConfig),
    Member("PretrainedConfig PreTrainedConfig configuration_utils.PretrainedConfig", PretrainedConfig),
    *(Member(kind.__name__, kind) for kind in (*CONFIGS.values(), *_VISION)),
]
