"""Binding the symbols and then applying a rule equals applying it and then binding."""

import random

import pytest

from tensorcli.session import Session
from tensorcli.shapes import substitute, symbols_in
from tensorcli.source import Source
from tensorcli.values import Tensor
from tensorcli.values.calls import values_in

INPUTS = """
x = {0}.zeros([a, b, c]); y = {0}.zeros([a, d, c]); m = {0}.zeros([c, d]); v = {0}.zeros([c])
nchw = {0}.zeros([a, 4, b + 4, c + 4]); nhwc = {0}.zeros([a, b + 4, c + 4, 4])
"""
SHARED = """
x + v
x[:, :, None] * y[:, None]
x @ m
x[1:]; x[:-1]; x[::2]; x[1::3]; x[-2:]; x[:3]; x[2:4]; x[-3:-1]
x[:, :d]; x[:, d:]; x[:, -d:]; x[:, a:d]; x[:, a : a + d]; x[:, ::d]; x[:, : b // 2]; x[:, d - 3 :]
x[0, ..., None]; x[:, -1]
{0}.reshape(x, [-1, c]); {0}.reshape(x, [a, -1]); {0}.reshape(x, [-1])
{0}.reshape(x, [2, -1])
{0}.reshape(x, [d, -1])
{0}.tile(x, [1, d, 2]); {0}.stack([x, x], 1); {0}.concat([x, y], 1); {0}.broadcast_to(v, [a, d, c])
{0}.einsum("abc,cd->abd", x, m); {0}.tensordot(x, m, 1); {0}.eye(a); {0}.meshgrid(v, x[0, :, 0], indexing="xy")
{0}.argmax(x, 1); {0}.cumsum(x, 1); {0}.argsort(x); {0}.roll(x, d, 1); {0}.linspace(0.0, 1.0, d)
"""
OWN = {
    "np": """
x[::-1]; x[:, d::-1]; x[:, :d:-2]; x[:, -d:1:-1]; x[[0, 0], :, [0, 0]]
np.arange(a); np.arange(a, d); np.arange(1, b, 2); np.arange(d, 0, -2); np.arange(0, b, d)
x.T; x.ravel(); np.moveaxis(x, 0, -1); np.expand_dims(x, (0, 2)); np.rot90(x); np.atleast_3d(m)
np.array_split(x, 3, 1); np.split(x, [1, d], 1)
np.split(x, 2, 2)
np.repeat(x, d, 1); np.repeat(x, 2); np.pad(m, [(1, d), (0, 2)]); np.pad(x, a); np.resize(x, [d, 2])
np.vstack([m, m]); np.hstack([x, y]); np.dstack([m, m]); np.column_stack([v, m]); np.append(x, m); np.c_[m, v]
np.delete(x, 0, 1); np.delete(v, slice(1, d)); np.insert(m, 0, 1, 1); np.take(x, [0, 0], 1)
x.sum(1, keepdims=True); x.mean((0, 2)); np.dot(x, m); np.outer(v, m); np.kron(m, m); np.diff(x, 2)
np.diag(v); np.diag(m); np.diagonal(m, 1); np.diag(m, -2); np.trace(x); np.tril(m)
np.linalg.svd(m, full_matrices=False); np.linalg.qr(m); np.linalg.pinv(m); np.fft.rfft(x)
np.convolve(v, m[0]); np.convolve(v, m[0], "valid"); np.convolve(v, m[0], "same")
np.lib.stride_tricks.sliding_window_view(x, d, 1)
einops.rearrange(x, "a b c -> (a b) c"); einops.reduce(x, "a b c -> c a", "sum")
einops.rearrange(x, "a (b k) c -> a b (k c)", k=2)
""",
    "torch": """
x.flatten(1); x.view(a * b, c); x.permute(2, 0, 1).reshape(c, -1); x.unsqueeze(1).expand(-1, d, -1, -1)
x.unflatten(1, (-1, 2))
x.transpose(0, 1).contiguous().view(-1); x.repeat(d, 1, 2); x.repeat_interleave(d, 0)
x.tensor_split(3, 1); torch.cat([x, y], 1).split([b, d], 1); torch.cat([x, x], 2).chunk(2, -1)
nchw.chunk(2, 2)
x.narrow(1, 1, d)
x.unfold(1, d, 2)
F.pad(x, (1, d, 0, 2)); torch.arange(a, a + d); torch.bmm(x, y.mT); torch.cdist(x, y); x.max(1); x.triu(1)
x.topk(d, 1)
F.conv2d(nchw, torch.zeros(d, 4, 3, 3), stride=2, padding=1); F.conv2d(nchw, torch.zeros(6, 2, 2, 3), None, 3, 0, 2, 2)
F.conv_transpose2d(nchw, torch.zeros(4, d, 3, 3), stride=2, padding=1, output_padding=1)
F.max_pool2d(nchw, 2); F.max_pool2d(nchw, 3, 2, 1, ceil_mode=True); F.avg_pool2d(nchw, 2, 3, ceil_mode=True)
F.adaptive_avg_pool2d(nchw, (d, 1)); F.interpolate(nchw, scale_factor=2); F.interpolate(nchw, scale_factor=0.5)
F.unfold(nchw, 3, stride=2); F.pixel_shuffle(nchw, 2); F.linear(x, m.T); F.scaled_dot_product_attention(x, y, y)
""",
    "tf": """
x[::-1]; tf.transpose(x, [2, 0, 1]); tf.expand_dims(x, -1); tf.range(a); tf.range(1, b + 1, 2)
tf.reshape(x, [tf.shape(x)[0] * tf.shape(x)[1], -1]); tf.zeros(tf.concat([tf.shape(x)[:1], [d]], 0))
tf.fill(tf.broadcast_dynamic_shape(tf.shape(v), tf.shape(y)), 1); tf.ones([tf.size(m) // 2 + 1])
tf.split(x, [1, -1], 1)
tf.split(x, 2, 1)
tf.slice(x, [0, 1, 0], [-1, d, 1])
tf.pad(m, [[1, d], [0, 2]]); tf.repeat(x, d, 1); tf.gather(x, [0, 0], axis=2); tf.gather_nd(x, [[0, 0]])
tf.one_hot(tf.range(a), d); tf.sequence_mask(tf.range(a), d); tf.reduce_sum(x, [0, 2]); tf.linalg.diag_part(m)
tf.nn.conv2d(nhwc, tf.zeros([3, 3, 4, d]), 2, "SAME"); tf.nn.conv2d(nhwc, tf.zeros([3, 2, 4, d]), 3, "VALID")
tf.nn.max_pool(nhwc, 3, 2, "SAME"); tf.nn.avg_pool(nhwc, 3, 2, "VALID"); tf.image.resize(nhwc, [d, 2 * d])
""",
}
CASES = [(dialect, line.format(dialect)) for dialect, own in OWN.items() for line in (SHARED + own).split("\n") if line]


def shapes_of(dialect, line, sizes):
    """The status of the line, and the shapes of its tensors. Sizes that are not given are symbols."""
    text = "".join(f"{name} = {size}\n" for name, size in sizes.items()) + INPUTS.format(dialect) + line
    report = Session(shapes_only=True).run(Source(text))
    results = [value for result in report.results for value in values_in(result.value)]
    return report.status, [value.shape for value in results if isinstance(value, Tensor)]


@pytest.mark.parametrize(("dialect", "line"), CASES)
def test_a_symbolic_result_is_the_concrete_one(dialect, line):
    status, symbolic = shapes_of(dialect, line, {})
    assert status == "ok"
    draw, compared = random.Random(line), 0
    for _ in range(40):
        sizes = {name: draw.randint(1, 7) for name in "abcd"}
        status, concrete = shapes_of(dialect, line, sizes)
        if status != "ok":  # the symbolic rule assumed what these sizes break
            continue
        assert [len(shape) for shape in symbolic] == [len(shape) for shape in concrete]
        for general, particular in zip(symbolic, concrete):
            for size, number in zip(general, particular):
                if all(found.name for found in symbols_in(size)):
                    bindings = {found: sizes[found.name] for found in symbols_in(size)}
                    assert substitute(size, bindings) == number, (sizes, general, particular)
        compared += 1
        if compared == 6:
            break
    assert compared
