import argparse
import copy
import itertools
import math
import operator
import os.path
from collections import Counter, OrderedDict, defaultdict, deque, namedtuple
from collections.abc import Iterable
from functools import reduce
from numbers import Number

print(math.ceil(100 / 32), math.sqrt(16), math.prod([2, 3, 4]), math.isclose(1, 1.05, rel_tol=0.1), math.log(8, 2))
print(reduce(operator.mul, (2, 3, 4)), sorted([(1, 5), (2, 0)], key=operator.itemgetter(1)))
print(list(itertools.product("ab", range(2))), list(itertools.chain([1], (2, 3))), list(itertools.accumulate([1, 2, 3])))
print(list(itertools.islice(itertools.cycle("ab"), 3)), list(itertools.combinations(range(3), 2)))
print(list(zip(itertools.count(5), "ab")), tuple(itertools.repeat(3, 2)), list(itertools.chain.from_iterable([[1], [2]])))

groups = defaultdict(list)
for word in ["a", "bb", "c"]:
    groups[len(word)].append(word)
print(dict(groups), Counter("abbccc").most_common(2), list(OrderedDict([("z", 1), ("a", 2)]).keys()))
recent = deque(maxlen=2)
for number in range(4):
    recent.append(number)
print(list(recent), recent.popleft(), len(recent))
Step = namedtuple("Step", "state reward")
print(Step(*zip(Step(1, 2), Step(3, 4))), Step(1, reward=2).reward)

nested = {"a": [1, [2]]}
deep, shallow = copy.deepcopy(nested), copy.copy(nested)
nested["a"][1].append(3)
print(deep, shallow, isinstance(3, Number), isinstance(3, Iterable), isinstance((), Iterable))
print(os.path.join("data", "a.npy"), os.path.splitext("a.npy"))

parser = argparse.ArgumentParser(description="train")
parser.add_argument("--batch-size", type=int, default=32, help="samples")
parser.add_argument("--sizes", type=int, nargs="+", default=[1])
parser.add_argument("--no-cuda", action="store_true")
print(parser.parse_args([]), vars(parser.parse_args(["--batch-size", "8", "--sizes", "3", "4", "--no-cuda"])))


## signatures and kinds of functions
import functools
import inspect
import types
from collections import namedtuple


def f(a, /, b=2, *rest, c, d=4, **more):
    pass


class Box:
    def __init__(self, width=3):
        pass

    def fill(self, x):
        pass


for subject in (f, Box, Box().fill, Box.fill, functools.wraps(f)(lambda: 0)):
    found = inspect.signature(subject).parameters.values()
    print([(p.name, int(p.kind), None if p.default is inspect.Parameter.empty else p.default) for p in found])
print([isinstance(value, types.FunctionType) for value in (f, Box, functools.partial(f), "f")])
nested = functools.partial(functools.partial(f, 1, c=2), 3, c=5)
print(nested.func is f, nested.args, nested.keywords)
Pair = namedtuple("Pair", "left right")
Pair.__new__.__defaults__ = (7,)
print(Pair(1))
