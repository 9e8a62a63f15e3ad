## descriptors and properties
class Celsius:
    def __init__(self): self._t = 0
    @property
    def t(self): return self._t
    @t.setter
    def t(self, v): self._t = v * 2
    @t.deleter
    def t(self): self._t = -1
c = Celsius(); c.t = 4; print(c.t); del c.t; print(c.t, Celsius.t.fget(c))
## a cached property runs once and can be set
from functools import cached_property
class A:
    n = 0
    @cached_property
    def v(self):
        self.n += 1
        return self.n
a = A(); print(a.v, a.v); a.v = 9; print(a.v)
## private names are mangled
class A:
    def __init__(self): self.__n = 1
    def __twice(self): return 2 * self.__n
    def a(self): return self.__twice()
class B(A):
    def __init__(self): super().__init__(); self.__n = 5
    def __twice(self): return 0
print(B().a(), B()._A__n)
## a dict whose keys are attributes
class AttrDict(dict):
    __getattr__ = dict.__getitem__
    __setattr__ = dict.__setitem__
c = AttrDict(a=1); c.b = 2; print(c.a, c.b, c['b'], len(c))
class Dot(dict):
    __getattr__ = dict.get
print(Dot(a=3).a, Dot().z)
## a dict that is its own namespace
class AttrDict(dict):
    def __init__(self, *args, **kwargs):
        super().__init__(*args, **kwargs)
        self.__dict__ = self
c = AttrDict(a=1); c.b = 2; c['z'] = 3; print(c.a, c['b'], c.z)
## a configuration filled through its dict
class Config:
    depth = 3
    def __init__(self, **kw): self.__dict__.update(kw)
c = Config(a=1); print(c.a, vars(c), 'a' in c.__dict__, Config.__dict__['depth'])
print([k for k in vars(Config) if not k.startswith('_')], c.__class__.__name__, type(c).__name__)
## locals and globals
def f(a, b=2):
    c = 3
    return locals()
def build(): return 7
print(f(1), globals()['build'](), '{a}'.format(**f(5)))
## __getattr__ forwards private names too
class Inner:
    _size = 4; title = 't'
class Wrapper:
    def __init__(self): self.inner = Inner()
    def __getattr__(self, name): return getattr(self.inner, name)
print(Wrapper()._size, Wrapper().title, hasattr(Wrapper(), 'nope'))
## __new__ and __init_subclass__
class Base:
    registry = {}
    def __init_subclass__(cls, key=None, **kw):
        super().__init_subclass__(**kw)
        Base.registry[key or cls.__name__] = cls
class X(Base, key='x'): pass
class Y(Base): pass
print(list(Base.registry), Base.registry['x'] is X)
class One:
    _it = None
    def __new__(cls, *args):
        if cls._it is None: cls._it = super().__new__(cls)
        return cls._it
    def __init__(self, n): self.n = n
print(One(1) is One(2), One(3).n)
## diamonds
class A:
    def f(self): return ['A']
class B(A):
    def f(self): return ['B'] + super().f()
class C(A):
    def f(self): return ['C'] + super(C, self).f()
class D(B, C):
    def f(self): return ['D'] + super().f()
print(D().f(), [k.__name__ for k in D.__bases__], A.f(D()), issubclass(D, (int, A)))
## slots, docstrings and names
class P:
    """A point."""
    __slots__ = ('x',)
    def __init__(self): self.x = 1
def f(): "Doc."
print(P().x, P.__doc__, f.__doc__, f.__name__, P.__name__, P().__init__.__name__, __name__, P.__module__, __doc__)
## abstract classes
from abc import ABC, ABCMeta, abstractmethod
class A(ABC):
    @property
    @abstractmethod
    def n(self): ...
class B(A):
    n = 3
class C(metaclass=ABCMeta):
    @abstractmethod
    def f(self): pass
class D(C):
    def f(self): return 1
print(B().n, D().f())
## operators
class V:
    def __init__(self, n): self.n = n
    def __add__(self, o): return V(self.n + getattr(o, 'n', o))
    __radd__ = __add__
    def __lshift__(self, o): return self.n << o
    def __rshift__(self, o): return self.n >> o
    def __lt__(self, o): return self.n < o.n
    def __eq__(self, o): return isinstance(o, V) and self.n == o.n
    def __hash__(self): return hash(self.n)
    def __repr__(self): return f'V({self.n})'
    def __round__(self, d=None): return 99
    def __delitem__(self, k): self.n -= k
    def __reversed__(self): return iter([3, 2])
    def __class_getitem__(cls, k): return cls
v = V(4); del v[1]
print(sum([V(1), V(2)]), v << 1, v >> 1, sorted([V(2), V(1)]), max(V(1), V(5)), len({V(1), V(1)}), round(v))
print(V(1) != V(1), V(2) > V(1), list(reversed(v)), V(1) in [V(1)], {V(1): 2}[V(1)], V[int](2))
## total ordering
import functools
@functools.total_ordering
class V:
    def __init__(self, n): self.n = n
    def __lt__(self, o): return self.n < o.n
    def __eq__(self, o): return self.n == o.n
print(V(1) <= V(2), V(1) >= V(2), V(3) > V(2))
## subclasses of lists and tuples
class L(list):
    def __getitem__(self, i): return super().__getitem__(i) * 2
    def __len__(self): return super().__len__()
    def total(self): return sum(self)
l = L([1, 2]); l.append(3); print(l[0], l.total(), len(l), l, list.__len__(l), [1, 2].__len__(), [5].__getitem__(0))
## dataclasses
from dataclasses import dataclass, field, asdict, replace, fields, is_dataclass, InitVar
from typing import List, Optional, ClassVar
@dataclass
class Inner:
    k: int = 1
@dataclass
class C:
    n: int
    dims: List[int] = field(default_factory=lambda: [1, 2])
    inner: Inner = field(default_factory=Inner)
    total: int = field(init=False, repr=False)
    kind: ClassVar[str] = 'c'
    lr: float = field(default=0.5)
    def __post_init__(self): self.total = self.n + sum(self.dims)
@dataclass
class D(C):
    extra: Optional[int] = None
print(D(1), asdict(C(2)), replace(C(2), n=5).total, [f.name for f in fields(D)], C.lr, is_dataclass(C), C(1) == C(1))
@dataclass(frozen=True, order=True)
class P:
    x: int
    y: int = 0
print(P(1) < P(2), {P(1): 3}[P(1)], fields(P)[1].default)
@dataclass
class W:
    a: int
    scale: InitVar[int] = 2
    def __post_init__(self, scale): self.a *= scale
print(W(3), W(3, 5).a)
## enums
from enum import Enum, IntEnum, auto
class Mode(Enum):
    TRAIN = auto()
    TEST = auto()
    def flip(self): return Mode.TEST if self is Mode.TRAIN else Mode.TRAIN
    @classmethod
    def first(cls): return cls.TRAIN
print(Mode.TRAIN, Mode(2).name, Mode['TEST'].value, len(Mode), [m.name for m in Mode], Mode.first().flip(), Mode.TEST in Mode)
class Act(str, Enum):
    RELU = 'relu'
class Axis(IntEnum):
    ROW = 0
    COL = 1
print(Act.RELU == 'relu', Act('relu').value, {'relu': 1}[Act.RELU], [5, 6][Axis.COL], Axis.COL + 1, list(Mode.__members__))
## named tuples
from collections import namedtuple
from typing import NamedTuple
T = namedtuple('T', ['a', 'b'])
class U(namedtuple('U', 'x y')):
    def s(self): return self.x + self.y
class N(NamedTuple):
    h: int
    w: int = 2
t = T(*zip((1, 2), (3, 4))); print(t, t._asdict(), t._replace(a=0), T._fields, U(1, 2).s(), N(1), N(1) == (1, 2), N(3) + (1,))
## exceptions
class MyError(ValueError):
    def __init__(self, code):
        super().__init__(f'code {code}')
        self.code = code
try:
    try: raise MyError(3)
    except KeyError: print('no')
    finally: print('finally')
except ValueError as e: print(e, e.code, e.args, type(e).__name__, repr(e))
try: {}['a']
except LookupError as e: print(type(e).__name__)
try: raise RuntimeError('a') from None
except Exception as e: print(str(e), e.__class__.__name__)
try: int('x')
except (TypeError, ValueError): print('bad')
else: print('good')
try: undefined_name
except NameError: print('name')
## context managers
import contextlib
@contextlib.contextmanager
def scope(log):
    log.append('in')
    try: yield 3
    except KeyError: log.append('caught')
    finally: log.append('out')
log = []
with scope(log) as n, contextlib.suppress(ZeroDivisionError): 1 / 0
with scope(log): {}[1]
with contextlib.ExitStack() as stack: print(stack.enter_context(scope(log)))
print(log, n)
class Quiet:
    def __enter__(self): return self
    def __exit__(self, kind, error, trace): print(kind.__name__); return 1
with Quiet(): [][0]
@scope(log)
def f(): return len(log)
print(f())
## a class is made by a call
K = type('K', (), {'n': 3}); print(K().n, K.__name__)
def f(self): return 4
import types
k = K(); k.g = types.MethodType(f, k); K.h = f; print(k.g(), k.h()); delattr(k, 'g'); print(hasattr(k, 'g'))
## a descriptor
class Twice:
    def __get__(self, instance, owner): return 2 * instance.n
class A:
    n = 4
    t = Twice()
print(A().t)
## generic classes
from typing import Generic, TypeVar, Protocol, Callable, Dict, Any, Union
T = TypeVar('T')
class Box(Generic[T]):
    def __init__(self, v: T): self.v = v
Alias = Union[int, Dict[str, Any]]; Other = int | None; Shape = tuple[int, ...]
print(Box[int](3).v, isinstance(3, int | float), isinstance(None, int | None), isinstance('a', int | None))
