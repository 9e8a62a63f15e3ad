## copies
import copy
a = {'k': [1, [2]]}; b = copy.deepcopy(a); b['k'][1].append(3); c = copy.copy(a); c['k'].append(0); print(a, b)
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
