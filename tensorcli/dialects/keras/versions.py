"""Which Keras a program is written for, as its spellings show, and what to say where the versions disagree."""

from __future__ import annotations

import ast
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from tensorcli.diagnostics import Diagnostic
from tensorcli.dialects.tf.mode import in_graph_mode
from tensorcli.source import Source
from tensorcli.values import Failure, Object, current, warn

Versions = frozenset[str]

_OLDEST_FIRST = ("Keras 2.2", "tf.keras 1.15", "tf.keras 2", "Keras 3")
KERAS_2_2, TF_1, TF_2, KERAS_3 = (frozenset({name}) for name in _OLDEST_FIRST)
ALL = frozenset(_OLDEST_FIRST)
OLD = KERAS_2_2 | TF_1
NEW = TF_2 | KERAS_3
KERAS_2 = ALL - KERAS_3

_ACCEPTS = "would accept this"
_RECURRENT = "(LSTM|GRU|SimpleRNN)"
_OLD_MODULES = "core|convolutional|recurrent|embeddings|normalization|advanced_activations|pooling|wrappers|noise|merge"

_OLD_BACKEND = (
    "sum|mean|max|square|sqrt|exp|log|abs|dot|batch_dot|shape|int_shape|reshape|flatten|clip|cast|expand_dims"
    "|concatenate|variable|eval|get_value|set_value|random_normal|gradients|learning_phase"
)

# Patterns of what `_spellings` yields, with the versions that accept each. Where two conflict, the earlier wins.
_TELLS = (
    (r"^(tf|tensorflow)(\.python|\.compat\.v\d)?\.keras\b", ALL - KERAS_2_2),
    (
        r"\((border_mode|nb_epoch|nb_filter|filter_length|pool_length|subsample|dim_ordering|[Wb]_regularizer)=",
        KERAS_2_2,
    ),
    (r"^(Dense\((output_dim|init)|Conv\w+\(init|Model\((input|output)|Dropout\(p|\w+\(samples_per_epoch)=", KERAS_2_2),
    (r"\.(set_)?image_dim_ordering$|^keras\.(engine\.topology|backend\.tensorflow_backend|objectives)\b", KERAS_2_2),
    (r"\.(predict_classes|set_session|get_session)$|\.CuDNN(LSTM|GRU)\b", OLD),
    (rf"^keras\.layers\.({_OLD_MODULES})\.", OLD),
    (r"^keras\.(ops|random|config)\b|^InputLayer\((batch_)?shape=|^LeakyReLU\(negative_slope=", KERAS_3),
    (r"\.(PyDataset|compute_loss|reset_state)$|\.(Rescaling|TextVectorization|MultiHeadAttention|Normalization)$", NEW),
    (r"^tf\.(function|GradientTape)$|\.(\w+_dataset_from_\w+|AUTOTUNE|AdamW|set_random_seed)$", NEW),
    (r"^import keras$", ALL - TF_1),
    (r"\.(fit|predict|evaluate)_generator$|\.np_utils\b|^keras\.engine\b|\.layers\.experimental\b", KERAS_2),
    (
        r"^(SGD|Adam|RMSprop|Adagrad|Adadelta|Adamax|Nadam)\(lr=|^keras\.preprocessing\.(text\b|image\.ImageData)",
        KERAS_2,
    ),
    (rf"^({_RECURRENT}|Dense|Conv\w+)\(batch_input_shape=|^{_RECURRENT}\(input_length=|^K\.function$", KERAS_2),
    (r"^keras\.(wrappers\.scikit_learn|utils\.(vis|data|generic)_utils)\b|\.LocallyConnected\dD$", KERAS_2),
    (rf"(?s)\A(?=.*^import keras$)(?=.*^(K|backend|keras\.backend)\.({_OLD_BACKEND})$)", KERAS_2),
    (r"^history\[(val_)?acc\]$|\._keras_shape$", OLD),
    (r"(?s)\A(?=.*^import keras$)(?=.*^__future__\.(print_function|division|absolute_import)$)", OLD),
)


def _dotted(node: ast.AST) -> str:
    if isinstance(node, ast.Attribute):
        return f"{_dotted(node.value)}.{node.attr}"
    return node.id if isinstance(node, ast.Name) else ""


def _spellings(tree: ast.AST) -> Iterator[str]:
    """Each dotted name and import of a program, each keyword as "callee(keyword=", and each key as "name[key]"."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Attribute):
            yield _dotted(node)
        elif isinstance(node, ast.Import | ast.ImportFrom):
            module = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            names = [module + alias.name for alias in node.names]
            yield from (*names, *(f"import {name.partition('.')[0]}" for name in names))
        elif isinstance(node, ast.Subscript) and isinstance(node.slice, ast.Constant):
            yield f"{_dotted(node.value).rpartition('.')[2]}[{node.slice.value!s}]"
        elif isinstance(node, ast.Call):
            yield from (f"{_dotted(node.func).rpartition('.')[2]}({keyword.arg}=" for keyword in node.keywords)


class Evidence(Object):
    def __init__(self) -> None:
        self.read: set[Source] = set()
        self.tells: set[int] = set()


def possible() -> Versions:
    """The versions that accept every spelling seen so far."""
    context = current()
    evidence = context.state(Evidence)
    for source in {context.source, *(span.source for span in (*context.stack, context.span) if span)} - evidence.read:
        evidence.read.add(source)
        text = "\n".join(set(_spellings(source.tree)))
        evidence.tells.update(n for n, (pattern, _) in enumerate(_TELLS) if re.search(pattern, text, re.MULTILINE))
    versions = ALL
    for accepting in [_TELLS[n][1] for n in sorted(evidence.tells)] + [OLD] * in_graph_mode():
        versions = versions & accepting or versions
    return versions


def follows(versions: Versions) -> bool:
    """Whether the version that is followed, the newest that is possible, is one of these."""
    return max(possible(), key=_OLDEST_FIRST.index) in versions


def named(versions: Versions) -> str:
    *first, last = sorted(versions, key=_OLDEST_FIRST.index)
    return f"{', '.join(first)} and {last}" if first else last


def dropped_in_3(what: str, *hints: str) -> None:
    """For a usage of Keras 2, in a program that shows no other sign of being written for it."""
    if follows(KERAS_3):
        warn("keras-version", f"Keras 2 takes {what}, but Keras 3 refuses it", hints=hints)


@contextmanager
def refused_by_all(certain: bool) -> Iterator[None]:
    """For where the versions that leave a check out have another that refuses the same."""
    try:
        yield
    except Failure as failure:
        found = failure.diagnostic
        found.hints = [hint for hint in found.hints if not (certain and hint.endswith(_ACCEPTS))]
        raise


def only_in(versions: Versions, check: Callable[[], object], *, minor: bool = False) -> None:
    """Makes a check that only these versions make. Its failure is an error if one of them is followed, and a warning
    if one is merely possible. A `minor` one, about an axis of size 1, is then only a note."""
    try:
        check()
    except Failure as failure:
        refusing, accepting = possible() & versions, possible() - versions
        found = failure.diagnostic
        if follows(versions):
            found.hints += [f"{named(accepting)} {_ACCEPTS}"] if accepting else []
            raise
        if refusing:
            message = f"{named(accepting)} {_ACCEPTS}, but not {named(refusing)}: {found.message}"
            current().emit(
                Diagnostic(
                    "note" if minor else "warning",
                    "keras-version",
                    message,
                    found.span,
                    operands=found.operands,
                    figure=None if minor else found.figure,
                )
            )
