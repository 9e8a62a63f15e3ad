"""Text models. The table of tokens and the head are real layers; what lies between keeps the shape, and is unknown."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, ClassVar

from tensorcli.binding.layers import recovered, variant
from tensorcli.binding.rows import Entry, Member
from tensorcli.diagnostics import Clash
from tensorcli.dialects.torch.nn import tree
from tensorcli.dialects.torch.nn.module import Module
from tensorcli.dialects.torch.nn.weights import blank, functional, method, op
from tensorcli.dialects.torch.training import flow
from tensorcli.dialects.transformers import configs, hub, outputs
from tensorcli.dialects.transformers.configs import ANY, CONFIGS, FAMILIES, Family, PretrainedConfig
from tensorcli.lang.attributes import WRITTEN_BY_PROGRAM
from tensorcli.lang.frames import seen
from tensorcli.lang.protocols import binary, call, get_item
from tensorcli.shapes import Size, shape_text, size_text, symbol
from tensorcli.values import OpenList, Tensor, Unknown, current, operand, require_equal, requires, unsupported
from tensorcli.values.arguments import harmless, require_read

_ALL = slice(None)
_INSIDE = "the inner layers of a Hugging Face model are not followed"
_HEADS = ("classifier", "score", "cls", "lm_head", "qa_outputs", "vocab_projector", "get_output_embeddings")
_CACHE = "a cache of keys and values is not followed"
_SWITCHES = "return_dict output_hidden_states output_attentions use_cache"
_SAMPLING = (
    "do_sample temperature top_k top_p repetition_penalty no_repeat_ngram_size num_beams early_stopping length_penalty"
    " pad_token_id eos_token_id bos_token_id use_cache min_length min_new_tokens"
)


@contextmanager
def _without_values() -> Iterator[None]:
    context = current()
    outer, context.shapes_only = context.shapes_only, True
    try:
        yield
    finally:
        context.shapes_only = outer


def _layer(name: str, *sizes: object, **options: object) -> Any:
    with _without_values():
        return op(f"nn.{name}")(*sizes, **options)


def _first(states: object) -> Any:
    return get_item(states, (_ALL, 0))


class PreTrainedModel(Module):
    """The base of a model that has a config."""

    _layer_family: ClassVar[Family] = ANY
    config: Any
    device = property(lambda self: op("device")("cpu"))

    def __init__(self, config: object) -> None:
        super().__init__()
        self.config = config

    def __getattr__(self, name: str) -> Any:
        try:
            return super().__getattr__(name)
        except AttributeError:
            if name.startswith("_") or hasattr(type(self), WRITTEN_BY_PROGRAM):
                raise
            return Unknown(_INSIDE)

    @classmethod
    def from_pretrained(cls, pretrained_model_name_or_path: object, *args: object, **options: Any) -> object:
        config, dtype = options.pop("config", None), options.pop("dtype", None) or options.pop("torch_dtype", None)
        if {"quantization_config", "load_in_8bit", "load_in_4bit", "state_dict", "output_loading_info"} & {*options}:
            unsupported("from_pretrained is not supported with these options")
        if config is None:
            kind = getattr(cls, "config_class", CONFIGS.get(cls._layer_family.model_type))
            if hasattr(cls, WRITTEN_BY_PROGRAM):  # its own parameters are not settings of the config
                own = getattr(cls.__init__, "parameters", ())
            else:
                own = ("add_pooling_layer",)
            settings = {name: options.pop(name) for name in [*options] if name not in own}
            config = configs.loaded(kind, pretrained_model_name_or_path, settings)
        else:
            hub.saved_config(pretrained_model_name_or_path, options)
        with _without_values():
            model = call(cls._layer_class(config), config, *args, **options)
        if isinstance(model, Module):
            if dtype is not None and dtype != "auto":
                Module.to(model, op(dtype) if isinstance(dtype, str) else dtype)
            Module.train(model, False)
        return model

    @classmethod
    def _layer_class(cls, config: object) -> Any:
        return cls

    def _layer_count(self) -> Size:
        return symbol()

    def _layer_lines(self) -> list[str]:
        return ["?"]

    def post_init(self) -> None:
        tree.forget_values(self, "_parameters")

    init_weights = post_init

    @harmless("...")
    def save_pretrained(self, save_directory: object) -> None:
        hub.note_saved(save_directory)

    @harmless("...")
    def gradient_checkpointing_enable(self) -> None:
        """It changes no result."""


class _Model(PreTrainedModel):
    _layer_task: ClassVar[str] = "Model"
    _layer_built = False
    dtype = property(lambda self: op(self.get_input_embeddings().weight.dtype))

    def __setattr__(self, name: str, value: Any) -> None:
        """A layer that is put among those that are not followed may change any shape."""
        inner = self._layer_built and not isinstance(tree.table(self, "_modules").get(name), Module)
        if inner and isinstance(value, Module) and not hasattr(type(self), WRITTEN_BY_PROGRAM):
            current().spoil(self, Unknown(f"{_INSIDE}, and {name} has been replaced"))
        super().__setattr__(name, value)

    def children(self) -> object:
        return Unknown(_INSIDE)

    named_children = children

    @classmethod
    def from_config(cls, config: object) -> Any:
        return call(cls._layer_class(config), config)

    @classmethod
    def _layer_class(cls, config: Any) -> Any:
        """An Auto class stands for that of the config's family."""
        if cls._layer_family is not ANY or not isinstance(config, PretrainedConfig):
            return cls
        model_type = vars(config).get("model_type", getattr(type(config), "model_type", None))
        found = cls if model_type is None else MODELS.get((model_type, cls._layer_task))
        return found or unsupported(f"{cls.__name__} is not supported for a model of the type {model_type}")

    def _layer_start(self, config: Any) -> None:
        if not isinstance(config, PretrainedConfig):
            raise (config if isinstance(config, Unknown) else Unknown("this config is not followed")).blocks()
        if any(vars(config).get(name) for name in ("is_decoder", "is_encoder_decoder", "add_cross_attention")):
            unsupported("cross-attention in a Hugging Face model is not supported")
        PreTrainedModel.__init__(self, config)

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        if len(args) > 1 and self._layer_family.model_type == "gpt2" and not hasattr(type(self), WRITTEN_BY_PROGRAM):
            unsupported("the second argument of GPT-2 is its cache, which is not followed; give a mask by name")
        return super().__call__(*args, **kwargs)

    def _layer_named(self, more: tuple[object, ...], given: dict[str, Any]) -> dict[str, Any]:
        """What follows the mask by position differs among families and releases, but for BERT's next two."""
        names = ("token_type_ids", "position_ids") if self._layer_family.body in ("bert", "roberta") else ()
        if len(more) > len(names):
            unsupported(f"{self._layer_label()} is followed only with these arguments given by name")
        return dict(zip(names, more)) | given

    def _layer_setting(self, name: str, given: dict[str, Any]) -> bool:
        value = getattr(self.config, name) if given.get(name) is None else given[name]
        if isinstance(value, Unknown):
            raise value.blocks()
        return bool(value)

    def _layer_result(self, given: dict[str, Any], sure: int, **fields: object) -> Any:
        result = outputs.ModelOutput(**fields)
        if self._layer_family is ANY:
            return outputs.OpenOutput(result, sure)
        return result if self._layer_setting("return_dict", given) else result.to_tuple()


class Body(_Model):
    """Ids [batch, tokens] give last_hidden_state [batch, tokens, hidden_size]."""

    base_model = property(lambda self: self)

    def __init__(self, config: Any, add_pooling_layer: object = True) -> None:
        self._layer_start(config)
        family, width, heads = self._layer_family, config.hidden_size, config.num_attention_heads
        known = isinstance(heads, int) and isinstance(width, int)
        if known and family.model_type not in ("mistral", "qwen2", "") and not requires(heads, "divides", width):
            problem = f"cannot split a hidden size of {size_text(width)} among {size_text(heads)} heads"
            self._layer_fail("value", problem, clash=Clash(heads, width, "divides"), raises="ValueError")
        shared = vars(config).get("num_key_value_heads", {"mistral": 8, "qwen2": 32}.get(family.model_type))
        if known and family.body == "model" and isinstance(shared, int) and not requires(shared, "divides", heads):
            Unknown("num_key_value_heads does not divide num_attention_heads").report()
        self._layer_pools = bool(add_pooling_layer) and family.body in ("bert", "roberta", ANY.body)
        self._layer_table = {"transformer": "wte", "model": "embed_tokens"}.get(family.body, "word_embeddings")
        setattr(self, self._layer_table, _layer("Embedding", config.vocab_size, width))
        self.add_module("encoder", Unknown(_INSIDE))
        self._layer_built = True

    def get_input_embeddings(self) -> Any:
        return getattr(self, self._layer_table)

    def resize_token_embeddings(self, new_num_tokens: Any) -> Any:
        self.config.vocab_size = new_num_tokens
        table = _layer("Embedding", new_num_tokens, self.config.hidden_size)
        setattr(self, self._layer_table, Module.to(table, op(self.get_input_embeddings().weight.dtype)))
        return table

    def _layer_embedded(self, input_ids: Any, inputs_embeds: Any) -> Tensor:
        if (input_ids is None) == (inputs_embeds is None):
            self._layer_fail("arguments", "takes either input_ids or inputs_embeds", raises="ValueError")
        given, rank = (inputs_embeds, 3) if input_ids is None else (input_ids, 2)
        table, family = self.get_input_embeddings().weight, self._layer_family
        if isinstance(given, Unknown):
            given = recovered(given, "int64" if rank == 2 else table.dtype, [None] * rank)
        if not isinstance(given, Tensor) or (given.rank != rank and family.body not in ("bert", "roberta")):
            unsupported(f"{self._layer_label()} is followed only for a tensor of [batch, tokens]")
        if family is ANY and rank == 2 and given.dtype not in ("int64", "int32"):
            unsupported(f"{self._layer_label()} is followed only for text")
        if given.rank != rank:
            problem = f"takes [batch, tokens{', hidden_size' * (rank - 2)}], and got {shape_text(given.shape)}"
            hints = ["a tokenizer's tensors already have a batch axis: squeeze(0) each sample"] * (given.rank > rank)
            self._layer_fail("rank", problem, operand(given, "the input"), hints=hints)
        if rank == 2:
            return call(self.get_input_embeddings(), given)  # type: ignore[no-any-return]
        self._layer_same(given, 2, table.shape[1], "features")
        return blank(given.shape, table.dtype)

    def _layer_same(self, x: Tensor, axis: int, wanted: Size, noun: str) -> None:
        if require_equal(x.shape[axis], wanted) is None:
            named = operand(x, "the input")
            problem = f"needs {size_text(wanted)} {noun}, and {named.name} has {size_text(x.shape[axis])}"
            self._layer_fail("features", problem, named, clash=Clash(x.shape[axis], wanted), raises="RuntimeError")

    def forward(
        self,
        input_ids: object = None,
        attention_mask: object = None,
        *more: object,
        inputs_embeds: object = None,
        **given: Any,
    ) -> Any:
        given = {name: value for name, value in self._layer_named(more, given).items() if value is not None}
        if given.pop("past_key_values", None) is not None:
            Unknown(_CACHE).report()
            attention_mask = None  # it covers the cache too
        require_read(self._layer_label(), given, f"token_type_ids position_ids {_SWITCHES}")
        family, config = self._layer_family, self.config
        states = self._layer_embedded(input_ids, inputs_embeds)
        if not isinstance(states, Tensor):
            return states
        if flow.is_recording() is not False:
            flow.mark(states, None)  # any inner layer may be frozen, or not
        tokens = states.shape[1]
        for extra in (attention_mask, given.get("token_type_ids"), given.get("position_ids")):
            if isinstance(extra, Unknown):
                extra.report()
            elif extra is not None and not (
                isinstance(extra, Tensor)
                and extra.rank == 2
                and all(require_equal(*pair) is not None for pair in zip(extra.shape, states.shape))
            ):
                # Some releases refuse it, and others pad or broadcast it.
                Unknown("a mask does not have the shape of the ids").report()
        room, types = config.max_position_embeddings, given.get("token_type_ids")
        if types is not None and family.body == "distilbert":
            Unknown("only some releases let DistilBERT take token_type_ids").report()
        elif isinstance(types, Tensor) and family.body in ("bert", "roberta") and isinstance(room, int):
            functional("embedding")(types, blank((vars(config).get("type_vocab_size", 2), 1), states.dtype))
        if family.body not in ("model", ANY.body) and "position_ids" not in given and isinstance(room, int):
            room = room - 2 if family.body == "roberta" else room  # it counts from after the padding's id
            if not requires(tokens, "<=", room):
                problem = f"has positions for {size_text(room)} tokens, and got {size_text(tokens)}"
                hints = ["tokenize with truncation=True"]
                self._layer_fail("index-range", problem, clash=Clash(tokens, room, "at-most"), hints=hints)
        fields: dict[str, object] = {"last_hidden_state": states}
        if family.body in ("bert", "roberta", ANY.body):
            fields["pooler_output"] = method(_first(states), "clone") if self._layer_pools else None
        if family.decoder or family is ANY:
            caching = given.get("use_cache", vars(config).get("use_cache", True))
            fields["past_key_values"] = Unknown(_CACHE) if caching else None
        count = config.num_hidden_layers
        fields |= {"hidden_states": None, "attentions": None}
        if self._layer_setting("output_hidden_states", given):
            fields["hidden_states"] = (states,) * (count + 1) if isinstance(count, int) else OpenList(count + 1, states)
        if self._layer_setting("output_attentions", given):
            fields["attentions"] = Unknown("whether attention weights are given depends on the implementation")
        if family.body in ("bert", "roberta", "transformer"):
            fields = {**fields, "past_key_values": fields.get("past_key_values"), "cross_attentions": None}
        return self._layer_result(given, 1, **fields)


class _Headed(_Model):
    """A body, and a linear layer on its states."""

    base_model = property(lambda self: getattr(self, self._layer_family.body))
    _layer_heads: ClassVar[dict[str, str]] = {}  # the name of the head, by the family's name for its body

    def __init__(self, config: Any) -> None:
        self._layer_start(config)
        family = self._layer_family
        pools = self._layer_task == "ForSequenceClassification" and family.body == "bert"
        setattr(self, family.body, call(MODELS[family.model_type, "Model"], config, pools))
        self.num_labels = config.num_labels
        self._layer_head_name = self._layer_heads.get(family.body, "inner_head")
        self._layer_new_head(self._layer_width())
        self._layer_built = True

    def __getattr__(self, name: str) -> Any:
        found = super().__getattr__(name)
        if name in _HEADS and isinstance(found, Unknown):  # the program may replace a part of it
            current().spoil(self, Unknown(f"this model's {name} is not followed"))
        return found

    def _layer_width(self) -> Any:
        return self.num_labels

    def _layer_new_head(self, width: Size) -> None:
        head = _layer("Linear", self.config.hidden_size, width, bias=not self._layer_family.decoder)
        setattr(self, self._layer_head_name, Module.to(head, op(self.get_input_embeddings().weight.dtype)))

    def get_input_embeddings(self) -> Any:
        return self.base_model.get_input_embeddings()

    def resize_token_embeddings(self, new_num_tokens: Any) -> Any:
        if self._layer_task.endswith("LM"):
            self._layer_new_head(new_num_tokens)
        return self.base_model.resize_token_embeddings(new_num_tokens)

    def _layer_head(self, states: object) -> Any:
        return call(seen(getattr(self, self._layer_head_name)), states)

    def _layer_scores(self, states: Any, labels: dict[str, object]) -> dict[str, object]:
        logits = self._layer_head(states)
        loss = outputs.token_loss(logits, labels["labels"], self._layer_width()) if labels else None
        return {"loss": loss, "logits": logits}

    def forward(self, input_ids: object = None, attention_mask: object = None, *more: object, **given: Any) -> Any:
        given = self._layer_named(more, given)
        names = ("start_positions", "end_positions") if self._layer_task == "ForQuestionAnswering" else ("labels",)
        labels = {name: value for name in names if (value := given.pop(name, None)) is not None}
        found = call(
            seen(self.base_model), input_ids, **{**given, "attention_mask": attention_mask, "return_dict": True}
        )
        if isinstance(found, Unknown):
            return found
        with self._layer_blamed():
            fields = self._layer_scores(found.last_hidden_state, labels if len(labels) == len(names) else {})
        sure = sum(value is not None for value in fields.values())
        cached = self._layer_family.decoder and self._layer_task in ("ForCausalLM", "ForSequenceClassification")
        rest = ["past_key_values"] * (cached or self._layer_family is ANY) + ["hidden_states", "attentions"]
        return self._layer_result(given, sure, **fields, **{name: getattr(found, name) for name in rest})


class ForSequenceClassification(_Headed):
    """Ids [batch, tokens] give logits [batch, num_labels]. The labels' dtype and num_labels choose the loss."""

    _layer_heads: ClassVar = {
        "bert": "classifier",
        "distilbert": "classifier",
        "transformer": "score",
        "model": "score",
    }

    def _layer_scores(self, states: Any, labels: dict[str, object]) -> dict[str, object]:
        if self._layer_family.decoder:
            outputs.require_padding(self.config, states.shape[0])
        logits = self._layer_head(_first(states))
        loss = outputs.sequence_loss(logits, labels["labels"], self.num_labels, self.config) if labels else None
        return {"loss": loss, "logits": logits}


class ForTokenClassification(_Headed):
    """Ids [batch, tokens] give logits [batch, tokens, num_labels]. There is a label for each token."""

    _layer_heads: ClassVar = dict.fromkeys(("bert", "roberta", "distilbert", "transformer"), "classifier")


class ForQuestionAnswering(_Headed):
    """Ids [batch, tokens] give start_logits and end_logits of that shape."""

    _layer_heads: ClassVar = dict.fromkeys(("bert", "roberta", "distilbert"), "qa_outputs")

    def _layer_width(self) -> Size:
        return 2

    def _layer_scores(self, states: Any, labels: dict[str, object]) -> dict[str, object]:
        if isinstance(self.num_labels, int) and self.num_labels != 2:
            self._layer_fail("unpack", f"gives a start and an end, so num_labels must be 2, not {self.num_labels}")
        logits = self._layer_head(states)
        start, end = (get_item(logits, (..., side)) for side in (0, 1))
        losses = [outputs.span_loss(*pair) for pair in zip((start, end), labels.values())]
        return {"loss": binary("add", *losses) if losses else None, "start_logits": start, "end_logits": end}


class ForMaskedLM(_Headed):
    """Ids [batch, tokens] give logits [batch, tokens, vocab_size]. There is a label for each token."""

    def _layer_width(self) -> Any:
        return self.config.vocab_size


class ForCausalLM(ForMaskedLM):
    """Ids [batch, tokens] give logits [batch, tokens, vocab_size]. The labels have the ids' shape: it shifts them."""

    _layer_heads: ClassVar = {"transformer": "lm_head", "model": "lm_head"}

    @harmless(f"* {_SAMPLING} attention_mask token_type_ids max_length max_new_tokens")
    def generate(self, inputs: object = None, *, input_ids: object = None, num_return_sequences: Size = 1) -> Tensor:
        """It may stop at any token."""
        states = self.base_model._layer_embedded(input_ids if inputs is None else inputs, None)
        return blank((states.shape[0] * num_return_sequences, states.shape[1] + symbol()), "int64")


def _classes() -> Iterator[tuple[tuple[str, str], type[_Model]]]:
    for family in (ANY, *FAMILIES):
        own = [ForCausalLM] if family.decoder else [ForMaskedLM, ForQuestionAnswering, *[ForCausalLM] * (family is ANY)]
        for kind in (Body, ForSequenceClassification, ForTokenClassification, *own):
            task = "Model" if kind is Body else kind.__name__
            name = f"AutoModel{task.removeprefix('Model')}" if family is ANY else family.title + task
            name = name.replace("GPT2ForCausalLM", "GPT2LMHeadModel")
            yield (family.model_type, task), variant(kind, name, _layer_family=family, _layer_task=task)


MODELS = dict(_classes())

ROWS: list[Entry] = [
    Member("PreTrainedModel modeling_utils.PreTrainedModel", PreTrainedModel),
    *(Member(kind.__name__, kind) for kind in MODELS.values()),
    Member("CLIPTextModel", MODELS["", "Model"]),
    *(
        Member(name := f"{family.title}PreTrainedModel", variant(PreTrainedModel, name, _layer_family=family))
        for family in FAMILIES
        if family.title != "XLMRoberta"
    ),
]
