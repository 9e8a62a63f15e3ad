"""Moves on the options of a call: one that is missing, or set the wrong way."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator

from tensorcli.diagnose import syntax
from tensorcli.diagnose.moves.calls import REDUCES, Call, calls_in
from tensorcli.diagnose.reasons import short_batch_reason
from tensorcli.diagnose.scene import Candidate, Scene, reshaped_to
from tensorcli.diagnose.weights import Cost, Extra, Naming
from tensorcli.ops.suspicions.identities import role_named
from tensorcli.source import Edit

_ONLY_LAYOUT = re.compile(r"keep_?dims?|transpose_[ab]|num")
_MODES = re.compile(r"return_s\w+|batch_first|time_major|drop_\w+|one_hot|ceil_mode")
_WINDOWS = re.compile(r"\w*(Conv\w*|[pP]ool)\d[dD]|conv_\w+")
_ABOUT_WINDOWS = ("window-size", "join-shape", "broadcast", "loss-shape", "reshape-size", "expand-size")
_SEQUENCES = re.compile(r"(LSTM|GRU|(Simple)?RNN|ConvLSTM\dD|MultiheadAttention|Transformer(\w+Layer)?|pad_sequence)$")


Option = tuple[float, str, str]  # its cost, its text, and what is wrong without it


def set_option(scene: Scene) -> Iterator[Candidate]:
    for call in calls_in(scene) if scene.code != "mixed-axes" else ():
        missing = (*_for_axes(scene, call), *_for_windows(scene, call), *_for_dtypes(scene, call))
        options = [option for option in missing if not syntax.keyword_in(call.node, option[1].partition("=")[0])]
        for keyword in call.node.keywords:
            name, was = keyword.arg or "", getattr(keyword.value, "value", None)
            if isinstance(was, bool) and (_ONLY_LAYOUT.fullmatch(name) or _MODES.fullmatch(name)):
                cost = Cost.LIKELY if was else Cost.OBVIOUS
                options.append((cost, f"{name}={not was}", f"{name} is {was}"))
        for cost, text, remark in options:
            name = text.partition("=")[0]
            # Most options are a mode. A layer that reads a sequence, though, leaves the one before it no choice.
            forced = (text, scene.code) == ("return_sequences=True", "rank") or text.endswith((".long", ".int64"))
            title = f"{'set' if syntax.keyword_in(call.node, name) else 'add'} {text}"
            neutral = forced or bool(_ONLY_LAYOUT.fullmatch(name))
            edits = syntax.with_argument(call.span, text)
            # Padding gets a kernel onto a map that is too small for it, which hides why the map is so small.
            # With a stride it keeps no size either, so nothing says that this is the layer that lacks it.
            stride = syntax.keyword_in(call.node, "stride", "strides")
            keeps_size = scene.code != "window-size" and (
                stride is None or 1 in (syntax.integer_in(stride.value), call.span.of(stride.value).last_size)
            )
            follows = neutral or (name == "padding" and keeps_size) or text == f"{name}={name}"
            made = call.candidate(cost - Naming.OPTION, title, edits, remark, name, follows)
            if text.startswith("keep") and text.endswith("True") and call.step and call.step.parents:
                kept = (
                    size if any(size is own for own in call.step.shape) else 1 for size in call.step.parents[0].shape
                )
                made = made._replace(repair=reshaped_to(tuple(kept)))
            yield made._replace(guessed=not neutral)


def _for_axes(scene: Scene, call: Call) -> Iterator[Option]:
    in_torch, holder = (call.step.dialect if call.step else scene.dialect) == "torch", next(syntax.around(call.span))
    if REDUCES.match(call.name) and call.step is not None and call.step.shape:
        cost = Cost.LIKELY if scene.code in ("broadcast", "crossed-axes", "along-batch") else Cost.UNLIKELY
        yield cost, "keepdim=True" if in_torch else "keepdims=True", "the reduced axis is dropped"
    if _SEQUENCES.match(call.name) and not in_torch and call.step is not None:
        remark = f"without return_sequences=True, {call.name} gives only its last step"
        yield Cost.EVIDENT, "return_sequences=True", remark
    if call.name == "unstack" and isinstance(holder, ast.Assign) and isinstance(holder.targets[0], ast.Tuple):
        yield Cost.EVIDENT, f"num={len(holder.targets[0].elts)}", "unstack is not told how many pieces there are"
    for site in scene.sites if call.name in ("DataLoader", "batch") else ():
        if site.origin.how == "short-batch":
            option = "drop_last" if call.name == "DataLoader" else "drop_remainder"
            yield Cost.REMOTE, f"{option}=True", short_batch_reason(site.origin, site.size)


def _for_windows(scene: Scene, call: Call) -> Iterator[Option]:
    index = syntax.index_of(call.span.source)
    for name in index.unread.get(index.function_of(call.node) or "", ()):
        if role_named(name) == "window" or name in ("groups", "dim", "axis"):
            yield Cost.PLAUSIBLE, f"{name}={name}", f"{call.name} is not given {name}, which nothing reads"
    if scene.code not in _ABOUT_WINDOWS or not _WINDOWS.fullmatch(call.name) or len(call.node.args) > 4:
        return
    keyword = "stride" if scene.dialect == "torch" else "strides"
    stride = next((name for name in ("stride", "strides") if syntax.is_bound(name, call.span)), 2)
    yield Cost.UNLIKELY, f"{keyword}={stride}", f"{call.name} is given no stride"
    given, remark = syntax.keyword_in(call.node, "kernel_size"), f"without padding, {call.name} shrinks its input"
    position = 0 if "Pool" in call.name else 1 if "pool" in call.name else 2
    written = given.value if given else next(iter(call.node.args[position:]), call.node)
    kernel = call.span.of(written)
    halves = tuple((syntax.integer_in(side) or 0) // 2 for side in syntax.spread([written]))
    if keyword == "strides":
        yield Cost.POSSIBLE, 'padding="same"', remark
    elif "Transpose" in call.name:
        remark = "a stride of 2 maps two sizes to one, and its transpose gives the odd one"
        yield Cost.POSSIBLE, "output_padding=1", remark
    elif any(halves) or role_named(kernel.text) == "window":
        text = (halves if halves[1:] else halves[0]) if any(halves) else f"{kernel.text} // 2"
        cost = Cost.FAR_FETCHED if scene.code in ("reshape-size", "loss-shape") else Cost.POSSIBLE
        cost += Extra.TELLING * (syntax.integer_in(written) in (2, 4))  # no padding makes an even kernel keep the size
        yield cost, f"padding={text}", remark


def _for_dtypes(scene: Scene, call: Call) -> Iterator[Option]:
    prefix = {"torch": "torch.", "tf": "tf.", "numpy": "np."}.get(scene.dialect)
    makes = call.name in ("zeros", "ones", "empty", "full", "tensor", "constant")
    makes &= any(step is call.step and step.dtype == past[0].dtype for past in scene.lineages for step in past)
    if scene.code in ("dtype", "index-type") and makes and prefix and call.step and call.step.dialect == scene.dialect:
        has_fractions = re.search(r"\.\d*[1-9]", ast.unparse(call.node))
        for dtype in ("float32", "long" if scene.dialect == "torch" else "int64")[: 1 if has_fractions else 2]:
            met = dtype.replace("long", "int64") in (operand.dtype for operand in scene.finding.operands)
            remark = f"without a dtype, {call.name} gives {call.step.dtype}"
            yield Cost.EVIDENT if met else Cost.LIKELY, f"dtype={prefix}{dtype}", remark


def order_batches(scene: Scene) -> Iterator[Candidate]:
    """PyTorch's sequence layers take the steps first unless they are told otherwise, often far from their call."""
    telling = scene.code in ("along-batch", "state-shape", "loss-shape")
    for node in syntax.nodes_in(scene.place.source) if scene.dialect == "torch" else ():
        if isinstance(node, ast.Call) and _SEQUENCES.match(name := syntax.name_of(node)):
            layer = scene.place.of(node)
            if not syntax.keyword_in(node, "batch_first") and (telling or layer in scene.calls):
                reason = f"without batch_first=True, {name} takes axis 0 as the steps and axis 1 as the batch"
                cost = (Cost.OBVIOUS if telling else Cost.PLAUSIBLE) + Extra.ORDER * (layer not in scene.calls)
                edits = syntax.with_argument(layer, "batch_first=True")
                yield Candidate(cost, "add batch_first=True", edits, layer, reason, kind="batch_first")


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
            title = f"resize to the size of {partner.text}"
            yield call.candidate(Cost.POSSIBLE, title, edits, "this scales by a fixed factor", "resize")


MOVES = (set_option, order_batches, resize_to_match)
