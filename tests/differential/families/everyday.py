"""Calls as people write them, which no generator draws: wrong keywords, other libraries' values, shared memory."""

from tests.differential.kit import Family

case = Family()


def pin(name, lines):
    case.pin(name, *(line.strip() for line in lines.strip().splitlines()))


pin(
    "np.arguments",
    """
    np.zeros(size=(2, 3))
    np.zeros((2, 3), device='cpu')
    np.ones((2, 3)).sum(dim=0)
    np.ones((2, 3)).reshape(shape=(3, 2))
    np.transpose(np.ones((2, 3, 4)), 1, 2)
    np.sort([3, 1], reverse=True)
    np.cat([np.ones(2)])
    np.random.default_rng(0).randn(2)
    np.split([1, 2, 3, 4], 2)
    np.array_split(np.arange(5), np.ceil(5 / 2))
    np.ones(3) + None
    np.bincount([0., 1.])
    np.eye(np.array([3]))
    [round(np.float64(2.567), 1), round(np.float32(2.5))]
    round(np.ones(2))
    np.linspace(0, np.float32(2.5), 5, retstep=True)
    np.sum(torch.ones(2))
    np.all(torch.ones(2) > 0)
    np.median(torch.ones(2))
    np.prod(torch.ones(2).shape)
    np.take(np.ones((2, 1, 0)), 2, axis=0)
    """,
)
pin(
    "np.memory",
    """
    np.zeros((2, 3), order='F').strides
    x = np.arange(4); x.dtype = np.int32; x
    x = np.arange(6.); x[0] = 1j; x
    x = np.ones(3); x.setflags(write=False); x[0] = 2; x
    x = np.ones(3); x.setflags(write=False); x.setflags(write=True); x[0] = 2; x
    x = np.lib.stride_tricks.sliding_window_view(np.ones(4), 2); x[0] = 2; x
    x = np.arange(6); x[1:] += x[:-1]; x
    x = np.arange(6); [np.shares_memory(x, x[2:]), np.shares_memory(x[:2], x[2:]), np.shares_memory(x, x + 0)]
    """,
)
pin(
    "torch.arguments",
    """
    torch.zeros(shape=(2, 3))
    torch.zeros(torch.tensor([2, 3]))
    torch.zeros(torch.tensor(2), 3)
    torch.reshape(torch.ones(2, 3), 3, 2)
    torch.ones(2, 3).repeat(2, axis=0)
    torch.ones(2, 3).unflatten(-1, 3)
    torch.ones(6).split(torch.tensor([2, 4]))
    torch.ones(6).split(torch.tensor(2))
    torch.ones(6).split(np.int64(2))
    torch.expand_dims(torch.ones(2), 0)
    torch.clamp(torch.ones(2), torch.zeros(2), 3)
    torch.ones(2).masked_fill(torch.tensor(True), 1j)
    torch.arange(2.) != np.array([0., 4])
    np.array([0, 4]) == torch.arange(2)
    torch.repeat_interleave(torch.arange(3), np.int32(2), -1)
    torch.arange(4.).split(torch.tensor([2]))
    F.pad(torch.ones(2), np.array([1, 0]))
    torch.sign(torch.zeros(1) / 0)
    torch.ones(0, dtype=torch.int64) ** -1
    torch.arange(6.).quantile(torch.tensor([0.1, 0.75]), interpolation='nearest')
    """,
)
pin(
    "torch.memory",
    """
    torch.rand_like(torch.ones(2, 3).t()).is_contiguous()
    torch.full_like(torch.ones(2, 3).t(), 2).view(-1)
    torch.zeros_like(torch.ones(2, 3).t(), memory_format=torch.contiguous_format).view(-1)
    x = torch.zeros(3, dtype=torch.uint8); x[0] = 300; x
    x = torch.arange(4); x[1:] = x[:-1]; x
    torch.ones(3, 1, 1).swapaxes(0, 2)[:, [0, 0]][0].view(-1)
    x = torch.arange(6).view(2, 3); x[:] = x[0]; x
    torch.from_numpy(np.ones((2, 3)).T / 2).view(-1)
    x = torch.arange(4); x[:2] = x[2:]; x
    x = torch.arange(4); x[1:] += 1; x += x; x
    x = torch.arange(4.).view(2, 2); x += x.t(); x
    x = torch.arange(4.).view(2, 2); x -= x[0]; x
    x = torch.arange(4.).view(2, 2); x[:, 0] += x[:, 1]; x
    x = torch.zeros(2); torch.take(torch.arange(3.), torch.tensor([2, 1]), out=x); x
    """,
)
case.pin(
    "torch.set_default_dtype",
    "torch.set_default_dtype(torch.float64);"
    " x = [torch.ones(1), torch.tensor(0.5), torch.arange(2) / 2, torch.Tensor([1]), torch.ones(1).float() * 0.5];"
    " torch.set_default_dtype(torch.float32); [*x, torch.arange(2) / 2]",
)
pin(
    "tf.arguments",
    """
    tf.reduce_sum(tf.ones([2, 3]), dim=0)
    tf.multiply(tf.ones(2), tf.ones(2), transpose_a=True)
    tf.concatenate([[1]], 0)
    tf.cast(tf.ones(2), int)
    tf.cast(tf.ones(2), None)
    tf.maximum(tf.range(2.), [np.int64(2), np.int64(0)])
    tf.ones([2, 2]) * [np.ones(2), np.zeros(2)]
    tf.unique([1, 1], float)
    tf.random.Generator.from_seed(1).uniform([2, 3], 0, 5, tf.int32) * 0
    tf.constant([tf.constant(1), 2])
    3 * tf.constant([True])
    tf.constant([5], tf.uint8) / [-2]
    tf.sequence_mask(tf.constant([1], tf.uint8))
    tf.expand_dims([np.int64(1)], 0)
    tf.stack([np.arange(2), np.arange(2)])
    tf.constant([np.int64(2**40)])
    tf.constant([np.float64(1), 2.])
    tf.constant([1., np.float64(2)])
    tf.constant([np.int64(1), 2.5])
    tf.convert_to_tensor([tf.constant(1), 2.5])
    tf.convert_to_tensor([tf.ones(2), np.ones(2)])
    tf.reshape(tf.range(6), [tf.constant(2, tf.int64), tf.constant(3)])
    tf.scatter_nd(tf.constant([[0]], tf.int64), [1], tf.constant([3]))
    tf.constant([2., 0.5, 3]) * tf.constant([True, True, False])
    tf.truediv(tf.constant([5], tf.uint8), -2)
    """,
)
