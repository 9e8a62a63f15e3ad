"""`nn.MultiheadAttention`. Its results have shapes and no values."""

from __future__ import annotations

from typing import Any

from tensorcli.binding.layers import variant
from tensorcli.diagnostics import Clash
from tensorcli.dialects.torch.nn.layer import Layer, rows, size_argument
from tensorcli.dialects.torch.nn.linear import Linear
from tensorcli.dialects.torch.nn.packing import swapped_strides
from tensorcli.dialects.torch.nn.weights import blank, op, within
from tensorcli.lang.protocols import truth
from tensorcli.ops.suspicions.batches import examine_steps
from tensorcli.shapes import less, size_text
from tensorcli.values import Tensor, Unknown, dtypes, fail, operand, requires
from tensorcli.values.costs import count_mult_adds

_Projection = variant(Linear, "NonDynamicallyQuantizableLinear")


class MultiheadAttention(Layer):
    """A query [n, batch, embed_dim] with keys and values [m, batch, embed_dim] gives [n, batch, embed_dim]
    and weights [batch, n, m]. batch_first puts the batch first, and num_heads must divide embed_dim.
    """

    _layer_signature = (
        "embed_dim, num_heads, dropout=0.0, bias=True, add_bias_kv=False, add_zero_attn=False, kdim=None, vdim=None,"
        " batch_first=False, device=None, dtype=None"
    )
    _layer_shown = ""
    _layer_resets = False

    def _layer_setup(self) -> None:
        own, width, heads = self.__dict__, self.embed_dim, self.num_heads
        if less(width, 1) or less(heads, 1):
            fail("heads", "the width and the number of heads must be at least 1", raises="ValueError")
        if not requires(heads, "divides", width):
            message = f"{size_text(width)} features do not split into {size_text(heads)} equal heads"
            fail("heads", message, clash=Clash(heads, width, "divides"), raises="AssertionError")
        for name in ("kdim", "vdim"):
            own[name] = width if own[name] is None else size_argument(own[name], name)
        together = own["_qkv_same_embed_dim"] = self.kdim == width and self.vdim == width
        own["head_dim"], bound, biased = width // heads, within(width), own.pop("bias")
        for letter, size in zip("qkv", (width, self.kdim, self.vdim)):
            self._layer_weight(f"{letter}_proj_weight", None if together else (width, size), "uniform", bound)
        self._layer_weight("in_proj_weight", (3 * width, width) if together else None, "uniform", bound)
        self._layer_weight("in_proj_bias", (3 * width,) if biased else None, "full", 0)
        added = own.pop("add_bias_kv")
        for name in ("bias_k", "bias_v"):
            self._layer_weight(name, (1, 1, width) if added else None, "uniform", bound)
        self.out_proj = _Projection(width, width, biased, dtype=op(self._layer_dtype))

    def forward(
        self,
        query: object,
        key: object,
        value: object,
        key_padding_mask: object = None,
        need_weights: object = True,
        attn_mask: object = None,
        average_attn_weights: object = True,
        is_causal: object = False,
    ) -> Any:
        q, k, v = self._layer_operands(query, key, value)
        steps_axis = int(q.rank == 3 and bool(self.batch_first))
        batch = [q.shape[1 - steps_axis]] if q.rank == 3 else []
        if batch:
            examine_steps(q, steps_axis, "attention")
        targets, sources = q.shape[steps_axis], k.shape[steps_axis]
        order = "[batch, steps, features]" if self.batch_first else "[steps, batch, features]"
        hints = [f"with batch_first={self.batch_first}, inputs are read as {order}"] * len(batch)
        self._layer_fits(v, (*k.shape[:-1], v.shape[-1]), "a value", "the value", "keys and values are paired", hints)
        if batch:
            lead = (*batch, sources) if steps_axis else (sources, *batch)
            self._layer_fits(k, (*lead, k.shape[-1]), "a key", "the key", "queries and keys have the same batch", hints)
        if is_causal is True and attn_mask is None:
            self._layer_fail("mask-shape", "needs the mask itself too: is_causal only says what kind it is")
        if (mask := self._layer_mask(key_padding_mask)) is not None:
            rule = f"a padding mask is [{'batch, ' * len(batch)}source steps]"
            self._layer_fits(mask, (*batch, sources), "a padding mask", "the mask", rule, hints, "mask-shape")
        # A causal mask is never read when the fused kernel can make its own.
        ignored = is_causal is True and key_padding_mask is None and not need_weights
        if (mask := self._layer_mask(attn_mask)) is not None and not ignored:
            stacked = [batch[0] * self.num_heads if batch else self.num_heads] * (mask.rank > 2)
            rule = "a mask is [target steps, source steps], or has batch * heads before those"
            self._layer_fits(mask, (*stacked, targets, sources), "a mask", "the mask", rule, hints, "mask-shape")
        output = blank(q.shape, q.dtype)
        if steps_axis and self.training is True:  # in eval mode a fused kernel may give a contiguous result
            output.strides = swapped_strides(q.shape)
        extra = (self.bias_k is not None) + bool(self.add_zero_attn)
        projections = 2 * targets * self.embed_dim + sources * (self.kdim + self.vdim)
        count_mult_adds(*batch, self.embed_dim, projections + 2 * targets * (sources + extra))
        heads = [] if truth(average_attn_weights) else [self.num_heads]
        shape = (*batch, *heads, targets, sources + extra if extra else sources)
        weights = None if truth(need_weights) is False else blank(shape, q.dtype)
        return self._layer_made((q, k, v, self.out_proj.weight), (output, weights))

    def _layer_operands(self, *given: object) -> list[Tensor]:
        order = "batch, steps" if self.batch_first else "steps, batch"
        layouts = {3: f"{order}, features", 2: "steps, features"}
        inputs = list(map(self._layer_input, given))
        rank = inputs[0].rank
        tensors: list[Tensor] = []
        for x, width, role in zip(inputs, (self.embed_dim, self.kdim, self.vdim), ("query", "key", "value")):
            self._layer_rank(x, {rank: layouts[rank]} if tensors else layouts, raises="AssertionError")
            self._layer_width(x, -1, width, "feature", "features", f"the {role}")
            tensors.append(self._layer_same_dtype(x, self.out_proj.weight, f"the {role}"))
        return tensors

    def _layer_mask(self, mask: object) -> Tensor | None:
        if isinstance(mask, Unknown):
            mask.report()
        if mask is None or isinstance(mask, Unknown):
            return None
        tensor = self._layer_input(mask)
        if tensor.dtype != "bool" and not dtypes.is_float(tensor.dtype):
            named = operand(tensor, "the mask")
            problem = f"needs a mask of booleans or floats, and {named.name} is {tensor.dtype}"
            self._layer_fail("dtype", problem, named, hints=["convert it with .bool()"], raises="AssertionError")
        return tensor


ROWS = rows("activation", MultiheadAttention)
