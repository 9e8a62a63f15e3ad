"""Choose seeded mutants of the corpus: one changed size, axis or call each.

A mutant is a row of mutants.jsonl: a program's name and one text edit. Rows of unchanged programs are kept with
their outcomes. To renew the set: mutate.py, then record.py with each Python, then mutate.py --keep 14.
"""

import argparse
import ast
import random
import re
from collections import defaultdict
from itertools import cycle, pairwise
from typing import NamedTuple

import store

# Settings get as many turns as the rest because they mostly still run, which is what tests for false alarms.
TURNS = ("size", "setting", "call", "axis")
FAILING_SHARE = 0.6
TAKES_SIZES = re.compile(
    r"Linear|Dense|dense|Conv|conv\dd|Pool|_pool|Norm(\dd)?$|Embedding|LSTM|GRU|RNN|Attention|Transformer|Input|"
    r"[rR]eshape|UpSampling|Upsample|RepeatVector|placeholder|one_hot|to_categorical|get_variable|_variable$|normal|"
    r"^(view|expand|repeat|tile|zeros|ones|full|empty|eye|rand|randn|random|chunk|split|arange|Unflatten)$"
)
TAKES_AXES = re.compile(
    r"^(transpose|permute|Permute|swapaxes|(un)?squeeze|expand_dims|size|flatten|cat|concat(enate)?|(un)?stack|"
    r"sum|mean|max|argm(ax|in)|(log_)?softmax|gather|reduce_\w+)$"
)
DROPPABLE = re.compile(
    r"^((un)?squeeze|expand_dims|transpose|permute|swapaxes|t|flatten|ravel|view|reshape|contiguous|float|long|cast|"
    r"one_hot|to_categorical|argmax|rearrange)$"
)
DROPPABLE_LAYER = re.compile(r"^(Flatten|Global\w+Pool\w+|Adaptive\w+|MaxPool\w+|Reshape|RepeatVector|UpSampling\dD)$")
NOT_A_SIZE = re.compile(r"seed|random_state|epoch|verbose|iter|steps$|every|interval|patience|workers|buffer", re.I)
SIZE_NAME = re.compile(r"size|dim|hidden|n_|num_|_ch|chan|len|width|height|units|features|classes|d_model|^[A-Z]+$")
SWITCHES = {"keepdim", "keepdims", "keep_dims", "return_sequences", "return_state", "batch_first", "bidirectional"}
SWITCHES |= {"transpose_a", "transpose_b", "time_major", "drop_last"}
SWAPS = [
    ("categorical_crossentropy", "sparse_categorical_crossentropy"),
    ("CategoricalCrossentropy", "SparseCategoricalCrossentropy"),
    ("softmax_cross_entropy_with_logits", "sparse_softmax_cross_entropy_with_logits"),
    ("softmax_cross_entropy_with_logits_v2", "sparse_softmax_cross_entropy_with_logits"),
    ("softmax_cross_entropy", "sparse_softmax_cross_entropy"),
    ("binary_crossentropy", "categorical_crossentropy"),
    ("CrossEntropyLoss", "BCEWithLogitsLoss"),
    ("NLLLoss", "MSELoss"),
    ("BCELoss", "NLLLoss"),
    ("cross_entropy", "binary_cross_entropy_with_logits"),
    ("nll_loss", "mse_loss"),
    ("cat", "stack"),
    ("vstack", "hstack"),
    ("matmul", "multiply"),
    ("bmm", "mm"),
    ("same", "valid"),
    ("SAME", "VALID"),
]
SWAPPED = {second: first for first, second in reversed(SWAPS)} | dict(SWAPS)
MODULES = {
    "np",
    "numpy",
    "tf",
    "torch",
    "F",
    "nn",
    "keras",
    "K",
    "utils",
    "layers",
    "ops",
    "einops",
    "random",
    "linalg",
}
ADDITIONS = {
    "torch": ("{}.unsqueeze(0)", "{}.unsqueeze(1)", "{}.unsqueeze(-1)", "{}.squeeze()", "{}.transpose(0, 1)"),
    "np": ("np.expand_dims({}, 1)", "{}.squeeze()", "{}.T", "{}.ravel()"),
    "tf": ("tf.expand_dims({}, 1)", "tf.squeeze({})", "tf.transpose({})"),
}
MAKES_TENSOR = re.compile(r"^(randn?|zeros|ones|cat|concat(enate)?|stack|matmul|bmm|dot|relu|tanh|softmax|reshape)$")


class Edit(NamedTuple):
    kind: str
    start: int
    end: int
    new: str


def name_of(node):
    return getattr(node, "attr", None) or getattr(node, "id", "")


def integer(node):
    if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.USub) and integer(node.operand):
        return -integer(node.operand)
    return node.value if isinstance(node, ast.Constant) and type(node.value) is int else None


def elements(nodes):
    for node in nodes:
        yield from elements(node.elts) if isinstance(node, ast.Tuple | ast.List) else [node]


class Edits:
    """Every single change that can be made to one program."""

    def __init__(self, source, rng):
        self.source, self.rng = source, rng
        self.lines = source.split("\n")

    def __iter__(self):
        for node in ast.walk(ast.parse(self.source)):
            if isinstance(node, ast.Call):
                for family in (self.sizes, self.axes, self.patterns, self.dropped, self.switches, self.added):
                    yield from family(node, name_of(node.func))
            yield from self.settings(node)
            yield from self.swapped(node)
            yield from self.notation(node)

    def span(self, node):
        corners = (node.lineno, node.col_offset), (node.end_lineno, node.end_col_offset)
        # The parser counts bytes, and edits count characters.
        return [store.offset(self.source, n, len(self.lines[n - 1].encode()[:at].decode()) + 1) for n, at in corners]

    def text(self, node):
        return self.source[slice(*self.span(node))]

    def replace(self, kind, node, new):
        return Edit(kind, *self.span(node), str(new))

    def exchange(self, kind, left, right):
        (start, gap_start), (gap_end, end) = self.span(left), self.span(right)
        return Edit(kind, start, end, self.text(right) + self.source[gap_start:gap_end] + self.text(left))

    def another_size(self, size):
        return self.rng.choice([other for other in (size + 1, size - 1, size * 2, size // 2) if other > 0] or [1])

    def sizes(self, call, name):
        if not TAKES_SIZES.search(name):
            return
        named = [word.value for word in call.keywords if word.arg not in ("dim", "axis", "seed", "dtype", "name")]
        for node in elements([*call.args, *named]):
            if (integer(node) or 0) > 0:
                yield self.replace("size", node, self.another_size(node.value))
            elif isinstance(node, ast.BinOp) and isinstance(node.op, ast.Mult) and integer(node.right):
                yield self.replace("size", node.right, self.another_size(integer(node.right)))
            elif isinstance(node, ast.Name | ast.Attribute) and SIZE_NAME.search(name_of(node)):
                yield self.replace("size", node, self.text(node) + self.rng.choice([" * 2", " // 2", " + 1"]))
        for group in (call.args, *(node.elts for node in [*call.args, *named] if hasattr(node, "elts"))):
            for pair in pairwise(group):
                if all(integer(node) or SIZE_NAME.search(name_of(node)) for node in pair):
                    yield self.exchange("size", *pair)

    def another_axis(self, node):
        axis = integer(node)
        return self.replace("axis", node, self.rng.choice({0: [1], 1: [0, 2], -1: [0, -2]}.get(axis, [1, axis + 1])))

    def axes(self, call, name):
        nodes = [word.value for word in call.keywords if word.arg in ("dim", "axis", "perm", "start_dim")]
        nodes += call.args if TAKES_AXES.match(name) else []
        axes = [node for node in elements(nodes) if integer(node) is not None]
        if len(axes) > 2:
            yield from (self.exchange("axis", *pair) for pair in pairwise(axes))
        else:
            yield from map(self.another_axis, axes)

    def patterns(self, call, name):
        if name.lower() in ("rearrange", "reduce", "repeat", "einsum"):
            for node in call.args:
                if isinstance(node, ast.Constant) and "->" in str(node.value):
                    start = self.span(node)[0]
                    for pair in re.finditer(r"(?=(\b\w+) (\w+)\b)", self.text(node)):
                        yield Edit("axis", start + pair.start(1), start + pair.end(2), f"{pair[2]} {pair[1]}")

    def dropped(self, call, name):
        start, end = self.span(call)
        if isinstance(call.func, ast.Call) and DROPPABLE_LAYER.match(name_of(call.func.func)):
            yield self.replace("call", call, self.text(call.args[0]))
        elif DROPPABLE_LAYER.match(name):
            start, end = self.source.rfind("\n", 0, start) + 1, self.source.find("\n", end) + 1
            if re.fullmatch(rf"\s*({re.escape(self.text(call))},|[\w.]+\.add\(.*\))\s*", self.source[start:end]):
                yield Edit("call", start, end, "")
        elif DROPPABLE.match(name) and isinstance(call.func, ast.Attribute) and name_of(call.func.value) not in MODULES:
            yield Edit("call", self.span(call.func)[1] - len(name) - 1, end, "")
        elif DROPPABLE.match(name) and call.args and name != "float":
            yield self.replace("call", call, self.text(call.args[0]))

    def switches(self, call, _name):
        for word in call.keywords:
            if word.arg in SWITCHES and isinstance(word.value, ast.Constant):
                yield self.replace("call", word.value, not word.value.value)

    def added(self, call, name):
        forms = ADDITIONS.get(self.text(call).split(".")[0].replace("F", "torch"))
        if forms and MAKES_TENSOR.match(name):
            yield self.replace("call", call, self.rng.choice(forms).format(self.text(call)))

    def settings(self, node):
        """A size that has a name: often shared by all its users, so that the program still runs."""
        if isinstance(node, ast.Assign | ast.AnnAssign | ast.keyword):
            values = [node.value]
        else:
            values = node.defaults if isinstance(node, ast.arguments) else []
        for value in elements(values):
            if (integer(value) or 0) > 1 and not NOT_A_SIZE.search(self.lines[value.lineno - 1]):
                yield self.replace("setting", value, self.another_size(value.value))

    def swapped(self, node):
        if isinstance(node, ast.Constant) and node.value in SWAPPED and node.value not in ("cat", "stack"):
            yield self.replace("call", node, self.text(node).replace(node.value, SWAPPED[node.value]))
        elif isinstance(node, ast.Attribute) and node.attr in SWAPPED:
            if node.attr in ("cat", "stack", "matmul", "multiply") and name_of(node.value) not in ADDITIONS:
                return  # Only the frameworks' own modules have both names.
            end = self.span(node)[1]
            joiner = {"tf": "concat", "np": "concatenate"}.get(name_of(node.value)) if node.attr == "stack" else None
            yield Edit("call", end - len(node.attr), end, joiner or SWAPPED[node.attr])

    def notation(self, node):
        if isinstance(node, ast.Attribute) and node.attr == "T":
            end = self.span(node)[1]
            yield Edit("call", end - 2, end, "")
        elif isinstance(node, ast.Subscript) and name_of(node.value) == "shape" and integer(node.slice) is not None:
            yield self.another_axis(node.slice)
        elif isinstance(node, ast.Subscript) and isinstance(node.slice, ast.Tuple):
            yield from (self.exchange("axis", *pair) for pair in pairwise(node.slice.elts))


def parses(source):
    try:
        ast.parse(source)
    except SyntaxError:
        return False
    return True


def mutants_of(program, source, count, seed=0):
    """Up to `count` mutants. A larger count gives the same ones first."""
    rng = random.Random(f"{seed} {program}")
    pools = defaultdict(list)
    for edit in dict.fromkeys(Edits(source, rng)):
        pools[edit.kind].append(edit)
    for pool in pools.values():
        rng.shuffle(pool)
    mutants = []
    for kind in cycle(TURNS):
        if len(mutants) == count or not any(pools.values()):
            break
        if not pools[kind]:
            continue
        _, start, end, new = pools[kind].pop()
        mutant = {
            "name": f"{program.removesuffix('.py')}~{len(mutants):02}",
            "program": program,
            "digest": store.digest(source),
            "kind": kind,
            "line": source.count("\n", 0, start) + 1,
            "column": start - source.rfind("\n", 0, start),
            "old": source[start:end],
            "new": new,
        }
        if new != mutant["old"] and parses(store.mutated(source, mutant)):
            mutants.append(mutant)
    return mutants


def surplus(mutants, keep):
    """The names to drop so that each program keeps `keep` recorded mutants, as near FAILING_SHARE as it can."""
    groups = defaultdict(lambda: {"ok": [], "error": [], "no answer": []})
    for name, mutant in mutants.items():
        if "outcome" in mutant:
            groups[mutant["program"]][mutant["outcome"]["status"]].append(name)
    for group in groups.values():
        running = min(len(group["ok"]), max(round(keep * (1 - FAILING_SHARE)), keep - len(group["error"])))
        yield from group["ok"][running:] + group["error"][keep - running :] + group["no answer"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", type=re.compile, default="", metavar="REGEX", help="only programs that match")
    parser.add_argument("--count", type=int, default=20, help="mutants for each program")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--keep", type=int, help="add none; thin each program's recorded mutants to this many")
    options = parser.parse_args()
    sources = store.programs()
    with store.editing_mutants() as mutants:
        for name, mutant in list(mutants.items()):
            if mutant["digest"] != store.digest(sources.get(mutant["program"], "")):
                del mutants[name]
        chosen = [program for program in sources if options.only.search(program)]
        if options.keep:
            for name in surplus({name: row for name, row in mutants.items() if row["program"] in chosen}, options.keep):
                del mutants[name]
        else:
            for program in chosen:
                for mutant in mutants_of(program, sources[program], options.count, options.seed):
                    if not mutant.items() <= mutants.get(mutant["name"], {}).items():
                        mutants[mutant["name"]] = mutant
        print(f"{len(mutants)} mutants, {sum('outcome' not in mutant for mutant in mutants.values())} to record")


if __name__ == "__main__":
    main()
