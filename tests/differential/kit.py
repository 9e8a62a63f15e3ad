"""The generator kit: a new op's test is one line in a module of `families/`.

    case = Family()
    case("{torch,torch.Tensor}.{sum,prod}", lambda g: g.call(g.tensor(), dim=g.axes(), keepdim=g.flag()))

- Names are dotted and braces multiply them. The name picks the dialect and the form: function, method
  (`Tensor`, `ndarray`), operator (`__add__`, `__radd__`, `__iadd__`, `__setitem__`, `__len__`) or in-place (`add_`).
- Give `g.call` its keywords in the signature's order: each is left out, or passed by position or by name.
  `need(v)` is never left out, `kw(v)` never goes by position (they nest), and `OMIT` is never passed.
- `g.axis()`, `g.axes()`, `g.index()` and `g.new_shape()` are about the first tensor drawn, or the one given.
  Every draw is mostly valid and sometimes bad. `Draw` below lists them all; a tensor has `.shape`, `.rank`, `.dtype`.
- A generator returns any source text: `f"{g.tensor()}.T"`, or statements, `f"x = {g.tensor()}; x.sort(); x"`,
  of which the last is compared. A Python string is quoted as an argument; `Code("...")` is pasted.
- `case(..., values=False)`, or `g.values = False` for one call, compares only shape and dtype.
- `case.pin(name, *sources)` keeps regressions; `case.unsupported(regex)` marks sources that we deliberately decline.
- `python -m tests.differential fuzz --family F` compares; `record --family F` writes the table that CI replays.
  TENSORCLI_ORACLE or `--oracle` names a Python that has the frameworks.
"""

import math
import random
import re
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from tests.differential.spelling import (
    DEFAULT_FLOAT,
    DEFAULT_INT,
    Code,
    Tensor,
    build_constant,
    build_tensor,
    spell,
    spell_dtype,
    spell_index,
    spell_ones,
    spell_operator,
)

__all__ = ["OMIT", "Case", "Code", "Draw", "Family", "Tensor", "dialect_of", "kw", "need", "spell", "spell_index"]

OMIT = Code("<omitted>")
RECEIVERS = {"Tensor", "ndarray", "SparseTensor", "Variable", "TensorShape", "Size"}
FLOATS, INTS = ("float16", "float32", "float64"), ("int8", "uint8", "int16", "int32", "int64")
MAX_ELEMENTS = 120
RETIRED = re.compile(r"\.contrib\.|^np\.trapz$")  # names that today's frameworks no longer have


class Argument(NamedTuple):
    value: object
    required: bool = False
    keyword_only: bool = False


def _argument(value):
    return value if isinstance(value, Argument) else Argument(value)


def need(value):
    return _argument(value)._replace(required=True)


def kw(value):
    return _argument(value)._replace(keyword_only=True)


def dialect_of(name):
    root = name.split(".")[0]
    return {"F": "torch", "nn": "torch", "keras": "tf", "jnp": "jax"}.get(root, root)


class Draw:
    """The seeded choices of one generated call. `dialect` is np, torch or tf; for einops it is the backend drawn.

    JAX's calls are drawn as NumPy's, and each operand is then converted, which spares JAX a compilation.
    """

    def __init__(self, name, seed, resize=None):
        self.resize = resize  # respells the sizes of each tensor: see `sizes.py`
        self.name, self.op = name, name.rpartition(".")[2]
        self.random = random.Random(f"{name} {seed}")
        self.dialect = dialect_of(name) if dialect_of(name) != "einops" else self.pick("np", "torch", "tf")
        self.is_jax = self.dialect == "jax"
        self.dialect = "np" if self.is_jax else self.dialect
        self.is_method = bool(RECEIVERS & set(name.split(".")[-2:-1]))
        self.first = None
        self.values = True

    def pick(self, *options):
        return self.random.choice(options)

    def chance(self, probability):
        return self.random.random() < probability

    def flag(self):
        return self.chance(0.5)

    def int(self, low, high):
        """Both ends included."""
        return self.random.randint(low, max(low, high))

    def ints(self, count, low, high):
        return [self.int(low, high) for _ in range(count)]

    def rarely(self, odd, usual, probability=0.1):
        return odd if self.chance(probability) else usual

    def by(self, **choices):
        """The choice for this dialect: `g.by(np="axis", tf="axis", torch="dim")`."""
        return choices[self.dialect]

    def sequence(self, items):
        return self.pick(list, tuple)(items)

    def scalar(self):
        return self.pick(0, 1, 2, 3, -1, -2, 0.5, 2.0, 2.5, -1.5, True)

    def size(self):
        return self.random.choices((0, 1, 2, 3, 4, 5, 6), (1, 5, 8, 8, 4, 2, 2))[0]

    def shape(self, rank=(0, 5), empty=True):
        """`rank` is a number or inclusive bounds; `empty=False` rules out sizes of 0."""
        if isinstance(rank, tuple):
            ranks = range(rank[0], rank[1] + 1)
            rank = self.random.choices(ranks, [{1: 4, 2: 6, 3: 5, 4: 2}.get(r, 1) for r in ranks])[0]
        while True:
            shape = tuple(self.size() or int(not empty) for _ in range(rank))
            if math.prod(shape) <= MAX_ELEMENTS:
                return shape

    def clash(self, shape):
        """`shape` with one size, or its rank, wrong."""
        shape = list(shape)
        if shape and self.chance(0.7):
            shape[self.int(0, len(shape) - 1)] += self.pick(1, 2)
            return tuple(shape)
        return tuple(shape[1:] if shape and self.flag() else [*shape, 2])

    def near(self, shape, bad=0.1):
        """`shape`, or now and then one that clashes with it."""
        return self.clash(shape) if self.chance(bad) else tuple(shape)

    def broadcastable(self, shape, bad=0.12):
        """A shape that broadcasts with `shape`, in either direction, or now and then clashes."""
        if self.chance(0.6):
            shape = [self.int(1, 3) if size == 1 else self.rarely(1, size, 0.3) for size in shape]
            shape = self.rarely([2, *shape][-5:], shape[self.int(0, len(shape)) * self.flag() :], 0.15)
        return self.near(shape, bad)

    def new_shape(self, of=None):
        """A target for reshape: the same count regrouped, with a -1 at times, or now and then a bad one."""
        left, sizes = (of or self.first).size, []
        for _ in range(self.int(0, 3)):
            sizes.append(self.pick(*(d for d in range(1, (left or 3) + 1) if left % d == 0)))
            left //= sizes[-1]
        sizes = list(self.near([*sizes, left]))
        for probability in (0.4, 0.05):
            if sizes and self.chance(probability):
                sizes[self.int(0, len(sizes) - 1)] = -1
        return self.sequence(sizes)

    def dtype(self, kind="any"):
        """A dtype's name. `kind` is any, number, float, int or a name; the dialect's defaults come up most."""
        floats = FLOATS + ("bfloat16",) * (self.dialect != "np")
        usual_float, usual_int = DEFAULT_FLOAT[self.dialect], DEFAULT_INT[self.dialect]
        usual, others = {
            "any": ((usual_float, usual_float, usual_int), (*floats, *INTS, "bool", "bool")),
            "number": ((usual_float, usual_float, usual_int), floats + INTS),
            "float": ((usual_float,), floats),
            "int": ((usual_int,), INTS),
        }.get(kind, ((kind,), (kind,)))
        return self.pick(*self.rarely(others, usual, 0.3))

    def dtype_arg(self, kind="any"):
        """A dtype as an argument, such as `torch.int32`."""
        return spell_dtype(self.dialect, self.dtype(kind))

    def tensor(self, shape=None, dtype="any", values=None, rank=(0, 5), empty=True):
        """`values`: ramp, signed, fractions, positive, unit (inside 0 to 1), all distinct; ties; ones; a range."""
        shape = self.shape(rank, empty) if shape is None else shape
        values = self.pick("ramp", "signed", "signed", "fractions") if values is None else values
        dtype = self.dtype(dtype)
        if self.resize and (written := self.resize(shape)) != tuple(shape):
            return self._remember(Tensor(spell_ones(self.dialect, written, dtype), shape, dtype))
        return self._remember(build_tensor(self.dialect, shape, dtype, values))

    def constant(self, data, dtype=None):
        """A tensor of exactly these (nested) values."""
        return self._remember(build_constant(self.dialect, data, dtype))

    def _remember(self, tensor):
        if self.is_jax:
            tensor = Tensor(f"jnp.asarray({tensor})", tensor.shape, tensor.dtype)
        self.first = self.first or tensor
        return tensor

    def like(self, other, shape=None, values=None):
        """A partner for `other`: nearly always of its dtype, and by default nearly always of its shape."""
        return self.tensor(self.near(other.shape) if shape is None else shape, self.rarely("any", other.dtype), values)

    def mask(self, shape=None):
        return self.tensor(shape, "bool")

    def indices(self, shape, size, bad=0.1):
        """An integer tensor of positions below `size`; now and then negative, too large or of another dtype."""
        positions = self.rarely(self.pick(range(-size, size), range(size, size + 2)), range(size), bad)
        return self.tensor(shape, self.rarely(self.dtype(), DEFAULT_INT[self.dialect], bad / 2), positions)

    def nested(self, shape, low=-3, high=6):
        """Nested Python lists of integers."""
        return [self.nested(shape[1:], low, high) for _ in range(shape[0])] if shape else self.int(low, high)

    def pair(self, dtype="any", values=None, python=0.25):
        """Operands of an elementwise op. With probability `python` the second is a Python scalar or list."""
        left = self.tensor(dtype=dtype, values=values)
        if self.chance(python):
            return left, self.rarely(self.nested(self.near(left.shape[-1:])), self.scalar(), 0.25)
        mixed = 0.15 if self.dialect == "tf" else 0.5
        return left, self.tensor(self.broadcastable(left.shape), self.rarely(dtype, left.dtype, mixed), values)

    def tensors(self, shape=None, axis=None, dtype="any"):
        """One to three tensors to join: alike, but for their size on `axis` and a rare clash."""
        parts = [self.tensor(shape, dtype)]
        for _ in range(self.pick(0, 1, 1, 1, 2)):
            sizes = list(parts[0].shape)
            if axis is not None and -len(sizes) <= axis < len(sizes):
                sizes[axis] = self.size()
            parts.append(self.like(parts[0], self.near(sizes)))
        return self.sequence(parts)

    def _rank(self, of):
        return of if isinstance(of, int) else (of or self.first).rank

    def axis(self, of=None, extra=0, bad=0.1):
        """An axis of a tensor or a rank, negative at times. `extra=1` is for ops that insert one."""
        rank = self._rank(of) + extra
        if self.chance(bad):
            return self.pick(rank, -rank - 1, rank + 1)
        return self.int(-rank, rank - 1) if rank else self.pick(0, -1)

    def axis_list(self, of=None, count=None, bad=0.1):
        """Distinct axes, or now and then a repeated or bad one. With `count` equal to the rank, a permutation."""
        rank = self._rank(of)
        count = self.rarely(0, self.int(1, rank), 0.05) if count is None else count
        axes = [self.rarely(axis - rank, axis, 0.3) for axis in self.random.sample(range(rank), min(count, rank))]
        axes += [self.axis(rank) for _ in range(count - len(axes))]
        if axes and self.chance(bad):
            axes[-1] = self.pick(axes[0], rank, -rank - 1)
        return self.sequence(axes)

    def axes(self, of=None):
        """What a reduction takes: one axis, several, or None."""
        return self.rarely(None, self.rarely(self.axis_list(of), self.axis(of), 0.4))

    def slice(self, size):
        start, stop = (self.rarely(None, self.int(-size - 1, size + 1), 0.5) for _ in range(2))
        return slice(start, stop, self.rarely(self.pick(1, 2, 2, 3, -1, -1, -2, 0), None, 0.3))

    def index(self, of=None):
        """A basic index: integers, slices, None and an ellipsis."""
        shape = self.near((of or self.first).shape)
        parts = [self.pick(self.slice(size), self.int(-size, size - 1)) for size in shape[: self.int(1, len(shape))]]
        for extra in (None, ...):
            if self.chance(0.2):
                parts.insert(self.int(0, len(parts)), extra)
        return parts[0] if len(parts) == 1 else tuple(parts)

    def arguments(self, *positional, **named):
        """The text between a call's brackets."""
        words = [spell(value) for value in positional if value is not OMIT]
        in_order = True
        for keyword, given in named.items():
            value, required, keyword_only = _argument(given)
            passed = value is not OMIT and (required or self.chance(0.4 if keyword_only else 0.65))
            in_order = in_order and passed and not keyword_only and self.chance(0.6)
            if passed:
                words.append(spell(value) if in_order else f"{keyword}={spell(value)}")
        return ", ".join(words)

    def call(self, /, *positional, **named):
        """The call of this name. A method's receiver is the first argument."""
        if not self.is_method:
            return Code(f"{self.name}({self.arguments(*positional, **named)})")
        if self.op.startswith("__"):
            return Code(spell_operator(self.op.strip("_"), *positional))
        receiver, call = spell(positional[0]), f"{self.op}({self.arguments(*positional[1:], **named)})"
        return Code(f"x = {receiver}; x.{call}; x" if self.op.endswith("_") else f"{receiver}.{call}")

    def attribute(self, receiver):
        return Code(f"{spell(receiver)}.{self.op}")


class Case(NamedTuple):
    op: str
    source: str
    values: bool = True
    unsupported: bool = False
    pinned: bool = False
    respelled: Callable | None = None  # from a `resize` to the source of the same call with other sizes


def expand(names):
    """`"{np,tf}.add F.relu"` is np.add, tf.add and F.relu."""
    for name in names.split():
        braces = re.search(r"\{([^{}]*)\}", name)
        if braces:
            for choice in braces[1].split(","):
                yield from expand(name[: braces.start()] + choice + name[braces.end() :])
        else:
            yield name


def _runnable(name, source):
    return f"import einops; {source}" if dialect_of(name) == "einops" and "import " not in source else source


def _respelled(generator, name, seed, resize):
    return _runnable(name, str(generator(Draw(name, seed, resize))))


class Family:
    """The generators and pinned sources of one module. A name may have several generators, which take turns."""

    def __init__(self):
        self._generators, self._pins, self._declined = {}, {}, []

    def __call__(self, names, generator=None, values=True):
        """Adds a generator; without one, it is a decorator."""
        if generator is None:
            return lambda decorated: self(names, decorated, values)
        for name in expand(names):
            self._generators.setdefault(name, []).append((generator, values))
        return generator

    def pin(self, name, *sources, values=True):
        self._pins.setdefault(name, []).extend((source, values) for source in sources)

    def unsupported(self, pattern):
        self._declined.append(re.compile(pattern))

    def share(self, name, lender, sibling, values=True):
        """Gives `name` the generators of `sibling`, its namesake in another library."""

        def generate(generator, g):
            return re.sub(rf"^{re.escape(sibling)}\(", f"{name}(", str(generator(g)))

        for generator, compares in lender._generators.get(sibling, ()):
            self(name, partial(generate, generator), values and compares)

    def borrow(self, name, lender, sibling):
        """Gives `name` the calls of `sibling`, another spelling of the same op in the family `lender`."""
        method = RECEIVERS & set(name.split(".")[-2:-1])
        old, new = (f".{each.rpartition('.')[2]}" if method else each for each in (sibling, name))

        def renamed(source):
            return re.sub(rf"{re.escape(old)}\b", new, source)

        def generate(generator, g):
            g.name, g.op = sibling, sibling.rpartition(".")[2]
            return renamed(str(generator(g)))

        for generator, values in lender._generators.get(sibling, ()):
            self(name, partial(generate, generator), values)
        for source, values in lender._pins.get(sibling, ()) if name not in self._generators else ():
            self.pin(name, renamed(source), values=values)
        self._declined += [pattern for pattern in lender._declined if pattern not in self._declined]

    def names(self):
        return sorted({*self._generators, *self._pins})

    def cases(self, name, count, seed):
        """The pinned cases, then up to `count` distinct ones. Each depends only on its name, seed and position."""
        found = {source: self._case(name, source, values, True) for source, values in self._pins.get(name, ())}
        generators, wanted = self._generators.get(name, ()), len(found) + count
        for turn in range(3 * count if generators else 0):
            generator, values = generators[turn % len(generators)]
            draw = Draw(name, f"{seed} {turn}")
            source = str(generator(draw))
            case = self._case(name, source, values and draw.values, False)
            found.setdefault(source, case._replace(respelled=partial(_respelled, generator, name, f"{seed} {turn}")))
            if len(found) == wanted:
                break
        return list(found.values())

    def _case(self, name, source, values, pinned):
        source = _runnable(name, source)
        return Case(name, source, values, any(pattern.search(source) for pattern in self._declined), pinned)
