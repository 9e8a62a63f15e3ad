from abc import ABC, abstractmethod
from dataclasses import asdict, dataclass, field, replace
from enum import Enum, auto
from typing import List, NamedTuple, Optional


class Shape(ABC):
    made = 0

    def __init__(self, name):
        self.name = name
        Shape.made += 1

    @abstractmethod
    def area(self): ...

    def __repr__(self):
        return f"{type(self).__name__}({self.name!r}, {self.area():.2f})"

    def __lt__(self, other):
        return self.area() < other.area()


class Square(Shape):
    def __init__(self, side):
        super(Square, self).__init__("square")
        self._side = side

    @property
    def side(self):
        return self._side

    @side.setter
    def side(self, value):
        self._side = abs(value)

    def area(self):
        return self.side**2

    @classmethod
    def unit(cls):
        return cls(1)

    @staticmethod
    def corners():
        return 4


square = Square(3)
square.side = -5
print(sorted([square, Square.unit()]), Shape.made, square.corners(), isinstance(square, Shape))
print(hasattr(square, "side"), hasattr(square, "radius"), getattr(square, "radius", 2), square.__class__.__name__)


class Vector:
    def __init__(self, *items):
        self.items = list(items)

    def __len__(self):
        return len(self.items)

    def __getitem__(self, position):
        return self.items[position]

    def __add__(self, other):
        return Vector(*(a + b for a, b in zip(self, other)))

    def __rmul__(self, factor):
        return Vector(*[factor * item for item in self])

    def __call__(self, scale=1):
        return sum(self) * scale

    def __enter__(self):
        print("in")
        return self

    def __exit__(self, *details):
        print("out")


with 2 * (Vector(1, 2) + Vector(3, 4)) as vector:
    print(list(vector), vector(scale=2), 8 in vector)


@dataclass
class Config:
    width: int = 64
    sizes: List[int] = field(default_factory=list)
    heads: Optional[int] = None

    def __post_init__(self):
        self.heads = self.heads or self.width // 16


config = Config(32)
print(config, replace(config, heads=8).heads, asdict(config), config == Config(32), Config.width)


class Point(NamedTuple):
    x: int
    y: int = 2

    def norm(self):
        return self.x + self.y


x, y = point = Point(1)
print(point, point.norm(), point._replace(y=5), x, y, point[1], point == (1, 2))


class Mode(Enum):
    TRAIN = auto()
    TEST = auto()


print(Mode.TEST, Mode(1).name, [mode.value for mode in Mode], Mode["TEST"] is Mode.TEST, isinstance(Mode.TEST, Mode))


class Problem(ValueError):
    pass


try:
    raise Problem("bad size")
except (KeyError, ValueError) as error:
    print("caught", error, type(error).__name__)
finally:
    print("done")


## a list with a length of its own
class Padded(list):
    def __len__(self):
        return 10


class Settings(dict):
    def __init__(self, size):
        super().__init__(size=size)
        self.doubled = 2 * size


padded, settings = Padded([1, 2]), Settings(3)
print(len(padded), [*padded], settings, settings.doubled)
