import functools
from contextlib import contextmanager


def logged(function):
    @functools.wraps(function)
    def wrapper(*args, **kwargs):
        print("calling", function.__name__, args, kwargs)
        return function(*args, **kwargs)

    return wrapper


@logged
def scale(value, factor=2, *rest, offset=0):
    return value * factor + offset + sum(rest)


print(scale(3, offset=1), scale(*[1, 2, 3], **{"offset": 4}), functools.partial(scale, factor=5)(2))
total = 0


def counter():
    count = 0

    def step():
        nonlocal count
        global total
        count += 1
        total += count
        return count

    return step


step = counter()
print(step(), step(), total, (lambda a, b=2: a**b)(3))


def batches(items, size):
    for start in range(0, len(items), size):
        yield items[start : start + size]
    yield from [["end"]]


print(list(batches(list(range(5)), 2)), next(batches("abc", 2)))


@contextmanager
def scope(name):
    print("enter", name)
    try:
        yield name.upper()
    finally:
        print("leave", name)


with scope("a") as upper:
    print(upper)

first, *middle, last = range(5)
print(first, middle, last, {k: v for k, v in zip("ab", (1, 2))}, [i * j for i in range(3) for j in range(i) if j])
n = 0
while True:
    n += 1
    if n % 2:
        continue
    if (half := n // 2) > 2:
        break
else:
    print("never")
print(n, half, 1 < n <= 6, None or "x", divmod(-7, 2), round(2.675, 2), max([3, 1], key=lambda v: -v))
print("%5.2f|%s|%03d" % (3.14159, [1], 7), "{:>4}|{name!r}|{:.1%}".format("a", 0.25, name="b"), f"{n=} {1e6:,.0f}")
print("a,b".split(","), "-".join(map(str, reversed([1, 2]))), sorted({"b": 1, "a": 2}.items()), any(v > 1 for v in [1, 2]))
for index, (key, value) in enumerate({"k": 1}.items(), start=1):
    print(index, key, value, sep=":", end="!\n")
try:
    [1][3]
except IndexError:
    print("no item")
match (1, [2, 3], {"k": "v"}):
    case (0, *_):
        print("zero")
    case (1 | 2, [a, *others], {"k": str() as word}) if a == 2:
        print(a, others, word)
    case _:
        print("other")
