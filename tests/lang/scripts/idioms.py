## views of a dict
a, b = {'x': 1, 'y': 2}, {'y': 3, 'x': 0, 'z': 1}
print(sorted(b.keys() - a.keys()), sorted(a.keys() & b.keys()), a.keys() == {'y', 'x'}, a.keys() <= b.keys(), a.keys())
print(isinstance(a.values(), list), list(a.items())[0], next(iter(b.values())), len(a.keys() | {'q'}), a | b, a.items())
## generators take and give values
def echo():
    total = 0
    while True:
        got = yield total
        total += got or 1
g = echo(); print(next(g), g.send(5), g.__next__()); g.close()
def inner():
    yield 1
    return 7
def outer():
    r = yield from inner()
    yield r
print(list(outer()))
## a generator expression is lazy
seen = []
g = (seen.append(i) or i for i in range(5))
print(next(g), seen, any(x > 1 for x in g), list(g))
for x in (seen.append(i) for i in [1, 2, 3]):
    break
print(len(seen))
## iterators are shared
it = iter(range(7)); print(list(zip(it, it)))
it = iter([1, 2, 3, 4])
for x in it:
    print(x, next(it))
z = zip([1, 2, 3], 'abc')
for pair in z: break
print(list(z), list(iter([1, 2, 0, 3].pop, 2)))
e = enumerate('abc', start=1); next(e); print(list(e))
## scopes
x = 1
def f():
    try: print(x)
    except UnboundLocalError: print('unbound')
    x = 2
f()
fs = [lambda: i for i in range(3)]; print([g() for g in fs])
def counter():
    def bump():
        nonlocal n
        n += 1
        return n
    n = 0
    return bump
c = counter(); print(c(), c())
def g():
    global y, x
    y = 5; del x
g(); print(y, 'x' in globals())
class K:
    a = 2
    b = [i for i in range(a)]
print(K.b)
## parameters
def f(a, /, b, *c, d=4, **e): return a, b, c, d, e
print(f(1, 2, 3, a=5), f(*[1], **{'b': 2}))
def g(xs=[]): xs.append(1); return len(xs)
print(g(), g())
for bad in (lambda: f(1), lambda: g(1, 2), lambda: g(ys=1), lambda: len(), lambda: g(xs=1, **{'xs': 2})):
    try: bad()
    except TypeError: print('refused')
## formats
x = 3.14159; n = 1234567; s = 'ab'
print(f'{x:.2f}|{n:,}|{s!r:>6}|{x=:.1f}|{n:{10}d}|{0.25:.0%}|{True:d}', '%5.1f %s %03d%% %*d' % (x, s, 7, 4, 2), '%(a)s' % {'a': 1})
print('{0} {k[a]} {0!r} {1:>{2}}'.format(s, 1, 3, k={'a': 2}), '{a}'.format_map({'a': 1}), '%s' % [1], '%s' % ((1, 2),), format(5, 'b'))
print(ascii('é'), 'a\tb'.expandtabs(2), 'abc'.translate(str.maketrans('a', 'x', 'c')), b'ab'.decode(), bytes([65]), str(b'a', 'utf8'))
print(set(), {1}, frozenset([1]), (), (1,), range(3), slice(1, 2), 1e-5, 2 ** -1, 7 // -2, None, ..., int, sep=';')
## numbers
import math
print(int(3.9), round(2.5), round(1.234, ndigits=1), divmod(7, 2), pow(2, 5, 7), int('ff', base=16), float('inf'), abs(-2), True + True)
print(math.ceil(7 / 2), math.log(8, 2), math.fsum([1, 2]), math.prod([2, 3]), math.modf(1.5), math.dist((0, 0), (3, 4)), (5).bit_length())
print(min([], default=0), max(1, 2.5), max(True, False), max('ab', 'b', key=len), sum([[1], [2]], []), min({3: 1, 2: 5}), True & False)
## lists
a = [3, 1, 2]; a[1:2] = [7, 8]; del a[0]; a *= 2; a.sort(key=lambda v: -v); first, *mid, last = a
print(a, mid, a[::-2], a.index(7, 0, 4), a.count(8), a < [9], [*a[:1], *'ab'], slice(1, None).indices(4), range(9)[2::3], range(5).index(3))
print(list(range(3)) == [0, 1, 2], range(3) == range(3), bool(range(0)), 3 in range(5), list(reversed({'a': 1, 'b': 2})), tuple('ab') * 2)
for v in a:
    if v == 7: a.remove(v)
print(a)
## sets
s = {1, 2}; s |= {3}; s -= {1}; s.difference_update([2]); s.intersection_update({3, 4}); print(s, s < {3, 4}, set('aa'), set().union([1], [2]))
## collections
from collections import OrderedDict, defaultdict, Counter, deque
o = OrderedDict(a=1, b=2); o.move_to_end('a'); print(list(o), o.popitem(last=False), OrderedDict.fromkeys('ab', 0)['a'])
d = defaultdict(lambda: defaultdict(int)); d['a']['b'] += 1; print(dict(d['a']), d.get('z'))
c = Counter('abca'); c.update(['b']); c.subtract('c'); print(c.most_common(1), c['q'], c.total(), sorted(c.elements()), dict(c + Counter(a=1)))
q = deque([1, 2, 3], maxlen=3); q.append(4); q.rotate(1); q.extendleft([0]); print(list(q), q[0], q.popleft(), len(q))
## itertools
import itertools as it
print(list(it.chain.from_iterable([[1], [2]])), list(it.islice(it.count(2), 1, 6, 2)), list(it.zip_longest('ab', 'c', fillvalue=0)))
print([(k, list(g)) for k, g in it.groupby('aab')], list(it.takewhile(lambda v: v < 2, it.count())), list(it.dropwhile(lambda v: v < 2, [1, 2, 1])))
print(list(it.compress('abc', [1, 0, 1])), list(it.filterfalse(None, [0, 1])), [list(t) for t in it.tee([1, 2])], list(it.product('a', [1, 2])))
print(list(zip('ab', it.repeat(0))), list(zip('abc', it.cycle([1, 2]))), list(it.accumulate([1, 2, 3])), list(it.combinations(range(3), r=2)))
print(next(filter(lambda v: v > 5, it.count())), list(it.zip_longest(*[iter(range(3))] * 2)))
## functools and operator
import functools, operator
calls = []
@functools.lru_cache(maxsize=None)
def fib(n):
    calls.append(n)
    return n if n < 2 else fib(n - 1) + fib(n - 2)
print(fib(60), len(calls))
def logged(f):
    @functools.wraps(f)
    def wrapper(*a, **k): return f(*a, **k)
    return wrapper
@logged
def named(): pass
print(named.__name__, functools.reduce(operator.mul, [2, 3], 1), functools.partial(pow, exp=2)(3), operator.neg(2), operator.index(3))
print(sorted([3, 1], key=functools.cmp_to_key(lambda a, b: a - b)), operator.methodcaller('upper')('a'), operator.attrgetter('real.imag')(1), operator.not_(0))
## json
import json
text = json.dumps({'dims': [1, 2], 'lr': 0.5, 'on': True, 't': (1,)}, sort_keys=True); print(text, json.loads(text)['dims'][1] + 1)
try: json.loads('{')
except ValueError: print('bad')
## re
import re
print(re.sub(r'\d+', '#', 'a12b'), re.findall(r'\w+', 'a b'), re.split(r'[,;]', 'a,b;c'), re.match(r'(\w)(?P<n>\d+)', 'c64').group('n'))
p = re.compile('^conv', re.I); print(bool(p.search('Conv1')), p.match('x') is None, re.sub('a', lambda m: m.group(0).upper(), 'ba'))
## paths
import os
from pathlib import Path
p = Path('data') / 'train' / 'a.png'
print(p, p.name, p.stem, p.suffix, p.parent, str(p.with_suffix('.npy')), os.path.join(p.parent, 'b'), os.path.splitext('a.b'), p.parts)
## copies
import copy
a = {'k': [1, [2]]}; b = copy.deepcopy(a); b['k'][1].append(3); c = copy.copy(a); c['k'].append(0); print(a, b)
## heaps and searches
import heapq, bisect
h = []
for v in (3, 1, 2): heapq.heappush(h, (v, 'x'))
print(heapq.heappop(h), len(h), heapq.nlargest(1, [1, 5]), bisect.bisect([1, 3], 2))
## literals in text
import ast
print(ast.literal_eval('[64, (1, 2)]'), list(map(int, '64,32'.split(','))))
## match
from dataclasses import dataclass
@dataclass
class P:
    x: int
    y: int
for v in (1, 'a', [1, 2, 3], {'k': 1, 'z': 2}, P(1, 2), None):
    match v:
        case int(n) if n > 0: print('int', n)
        case str(): print('str')
        case [a, *rest]: print(a, rest)
        case {'k': k, **more}: print(k, more)
        case P(x, y=2): print('p', x)
        case _: print('other')
## argparse
import argparse
p = argparse.ArgumentParser(description='x', formatter_class=argparse.ArgumentDefaultsHelpFormatter)
p.add_argument('--batch-size', '-b', type=int, default='32', metavar='N')
p.add_argument('--dims', type=int, nargs='+', default=[1, 2])
p.add_argument('--cuda', action='store_true')
sub = p.add_subparsers(dest='command'); train = sub.add_parser('train'); train.add_argument('--lr', type=float, default=0.1)
a = p.parse_args(args=[]); print(a.batch_size, a.dims, a.cuda, a.command, vars(p.parse_args(['-b', '4', 'train']))['lr'])
## loops and their else
for i in range(3):
    if i == 5: break
else: print('none')
n = 0
while (n := n + 1) < 4:
    if n == 2: continue
    print(n)
else: print('done')
def f():
    for i in range(3):
        try: return i
        finally: print('left')
print(f())
## leaving
import sys
try: sys.exit(2)
except SystemExit: print('stayed')
try: raise SystemExit
finally: print('bye')
print('not reached')
