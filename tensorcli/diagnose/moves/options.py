"""Moves on the options of a call: one that is missing, or set the wrong way."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator

from tensorcli.diagnose import syntax
from tensorcli.diagnose.moves.calls import REDUCES, Call, calls_in
from tensorcli.diagnose.reasons import short_batch_reason
from tensorcli.diagnose.scene import Candidate, Scene
from tensorcli.diagnose.weights import Cost, Extra
from tensorcli.shapes import Step, root_of
from tensorcli.source import Edit

_SWITCHES = {
    **dict.fromkeys(
        ("keepdim", "keepdims", "keep_dims", "return_sequences", "batch_first", "time_major"), Cost.EVIDENT
    ),
    **dict.fromkeys(
        ("return_state", "transpose_a", "transpose_b", "drop_last", "drop_remainder", "one_hot"), Cost.EVIDENT
    ),
    "ceil_mode": Cost.LIKELY,
    "bidirectional": Cost.POSSIBLE,
}
_ONLY_LAYOUT = ("keepdim", "keepdims", "keep_dims", "transpose_a", "transpose_b", "num")
_SEQUENCES = re.compile(r"(LSTM|GRU|(Simple)?RNN|ConvLSTM\dD|MultiheadAttention|Transformer(\w+Layer)?|pad_sequence)$")


def _is_neutral(scene: Scene, option: str) -> bool:
    """Most options are a mode. A layer that reads a sequence, though, leaves the one before it no choice."""
    if option == "return_sequences=True":
        return scene.code == "rank"
    return option.partition("=")[0] in _ONLY_LAYOUT or option.endswith((".long", ".int64"))


def switch_option(scene: Scene) -> Iterator[Candidate]:
    for call in calls_in(scene) if scene.code != "mixed-axes" else ():
        for keyword in call.node.keywords:
            if keyword.arg in _SWITCHES and isinstance(keyword.value, ast.Constant):
                was, text = bool(keyword.value.value), f"{keyword.arg}={not keyword.value.value}"
                cost = _SWITCHES[keyword.arg] + (Extra.SECOND_CHOICE if was else -Extra.SLIGHT)
                edits = syntax.with_argument(call.span, text)
                yield call.candidate(
                    cost, f"set {text}", edits, f"{keyword.arg} is {was}", neutral=_is_neutral(scene, text)
                )
        for cost, text, remark in _missing_options(scene, call):
            if syntax.keyword_in(call.node, text.partition("=")[0]) is None:
                yield call.candidate(
                    cost,
                    f"add {text}",
                    syntax.with_argument(call.span, text),
                    remark,
                    text.partition("=")[0],
                    _is_neutral(scene, text),
                )


def order_batches(scene: Scene) -> Iterator[Candidate]:
    """PyTorch's sequence layers take the steps first unless they are told otherwise, often far from their call."""
    steps = any(_SEQUENCES.match(syntax.name_of(span.node)) for span in scene.calls)
    if scene.dialect != "torch" or not (steps or scene.code in ("along-batch", "state-shape")):
        return
    spans = [scene.place.of(node) for node in syntax.nodes_in(scene.place.source) if isinstance(node, ast.Call)]
    layers = [span for span in spans if _SEQUENCES.match(syntax.name_of(span.node))]
    layers = [
        span for span in layers if all(keyword.arg != "batch_first" for keyword in getattr(span.node, "keywords", ()))
    ]
    for layer in layers:
        reason = (
            f"without batch_first=True, {syntax.name_of(layer.node)} takes axis 0 as the steps and axis 1 as the batch"
        )
        cost = (
            Cost.OBVIOUS
            + Extra.ORDER * (layer not in scene.calls)
            + Extra.TELLING * (scene.code not in ("along-batch", "state-shape", "loss-shape"))
        )
        edits = syntax.with_argument(layer, "batch_first=True")
        yield Candidate(cost, "add batch_first=True", edits, layer, reason, kind="batch_first")


def _is_reduced_again(scene: Scene, step: Step) -> bool:
    return any(REDUCES.match(later.name) and later.step and step in later.step.parents for later in calls_in(scene))


def _missing_options(scene: Scene, call: Call) -> Iterator[tuple[float, str, str]]:
    dialect = call.step.dialect if call.step else scene.dialect
    if REDUCES.match(call.name) and call.step is not None and call.step.shape:
        cost = Cost.LIKELY if scene.code in ("broadcast", "crossed-axes") else Cost.UNLIKELY
        cost += _is_reduced_again(scene, call.step)  # a kept axis would change which one the next reduction takes
        yield cost, "keepdim=True" if dialect == "torch" else "keepdims=True", "the reduced axis is dropped"
    if _SEQUENCES.match(call.name) and dialect != "torch" and call.step is not None:
        yield (
            Cost.EVIDENT,
            "return_sequences=True",
            f"without return_sequences=True, {call.name} gives only its last step",
        )
    if call.name == "convolve" and call.step is not None and len(call.node.args) == 2:
        yield Cost.LIKELY, 'mode="same"', "convolve also gives the partial overlaps at both ends"
    sides = sorted(size for size in scene.clash[:2] if isinstance(size, int)) if scene.clash else []
    halved = scene.code == "broadcast" and len(sides) == 2 and (sides[1] + 1) // 2 == sides[0]
    if (
        halved
        and re.fullmatch(r"Conv\d[dD]", call.name)
        and len(call.node.args) < 4
        and call.step
        and sides[1] in call.step.shape
    ):
        keyword = "stride" if dialect == "torch" else "strides"
        stride = next((name for name in ("stride", "strides") if syntax.is_bound(name, call.span)), 2)
        yield Cost.PLAUSIBLE, f"{keyword}={stride}", "the other branch is halved, and this one is not"
    if call.name in ("cov", "corrcoef") and call.step is not None:
        yield Cost.LIKELY, "rowvar=False", f"{call.name} takes each row for a variable, not each column"
    if call.name == "svd" and scene.code in ("matmul-size", "broadcast"):
        yield Cost.EVIDENT, "full_matrices=False", "svd gives square factors unless it is told otherwise"
    if call.name == "unstack" and scene.place == call.span:
        holder = next(syntax.around(call.span))
        if isinstance(holder, ast.Assign) and isinstance(holder.targets[0], ast.Tuple):
            yield Cost.EVIDENT, f"num={len(holder.targets[0].elts)}", "unstack is not told how many pieces there are"
    for size in [site.size for site in scene.sites] + [shape[0] for shape in scene.finding.shapes if shape]:
        root = root_of(size)
        if call.name in ("DataLoader", "batch") and size is not None and root and root.how == "short-batch":
            option = "drop_last" if call.name == "DataLoader" else "drop_remainder"
            yield Cost.REMOTE, f"{option}=True", short_batch_reason(root, size)
    if scene.code in ("window-size", "join-shape", "broadcast", "loss-shape"):
        yield from _paddings(call)
    if scene.code in ("dtype", "index-type") and call.name in ("zeros", "ones", "empty", "full", "tensor", "constant"):
        prefix = {"torch": "torch.", "tf": "tf.", "numpy": "np."}.get(dialect, "")
        for dtype in ("float32", "long" if dialect == "torch" else "int64"):
            lossy = (
                call.name in ("tensor", "constant")
                and dtype != "float32"
                and re.search(r"\.\d*[1-9]", ast.unparse(call.node))
            )
            if call.step and dialect == scene.dialect and prefix and not lossy:
                named = dtype.replace("long", "int64") in (operand.dtype for operand in scene.finding.operands)
                yield (
                    Cost.EVIDENT + Extra.SLIGHT * (not named),
                    f"dtype={prefix}{dtype}",
                    f"without a dtype, {call.name} gives {call.step.dtype}",
                )


def _paddings(call: Call) -> Iterator[tuple[float, str, str]]:
    remark = f"without padding, {call.name} shrinks its input"
    if re.fullmatch(r"(Separable|Depthwise)?Conv\dD", call.name):
        yield Cost.POSSIBLE, 'padding="same"', remark
    if re.fullmatch(r"Conv\dd", call.name) and len(call.node.args) < 5:
        given = syntax.keyword_in(call.node, "kernel_size")
        kernel = syntax.integer_in(given.value if given else [*call.node.args, call.node][:3][-1])
        if kernel is not None and kernel > 2:
            yield Cost.POSSIBLE, f"padding={kernel // 2}", remark
    if re.fullmatch(r"ConvTranspose\dd", call.name):
        yield (
            Cost.POSSIBLE,
            "output_padding=1",
            "a stride of 2 maps two sizes to one, and its transpose gives the odd one",
        )


def resize_to_match(scene: Scene) -> Iterator[Candidate]:
    """Doubling does not bring back an odd size, and naming the partner's size does."""
    names = [
        operand.span for operand in scene.finding.operands if operand.span and isinstance(operand.span.node, ast.Name)
    ]
    for call in calls_in(scene) if scene.code in ("join-shape", "broadcast") else ():
        factor = syntax.keyword_in(call.node, "scale_factor") if call.name in ("interpolate", "upsample") else None
        for partner in (name for name in names if factor and syntax.is_bound(name.text, call.span)):
            assert factor is not None
            edits = [Edit.replace(call.span.of(factor), f"size={partner.text}.shape[2:]")]
            yield call.candidate(
                Cost.POSSIBLE, f"resize to the size of {partner.text}", edits, "this scales by a fixed factor", "size"
            )


MOVES = (switch_option, order_batches, resize_to_match)
