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
