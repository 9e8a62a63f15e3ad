"""Provokes error messages from the real frameworks, and measures how many of them `explain` understands.

python -m tests.explain.provoke collect --oracle PYTHON --seed 1 >> messages.jsonl
python -m tests.explain.provoke measure messages.jsonl
"""

import argparse
import json
import random
import re
import subprocess
import tempfile
from collections import Counter, defaultdict
from pathlib import Path
from textwrap import indent

from tests.differential import oracle
from tests.differential.families import family_names, load_family
from tests.differential.kit import dialect_of

HERE = Path(__file__).parent
ONES = "ones = lambda *shape: np.ones(shape, 'float32')\n"
NET = """
L = K.layers
def net(shape, width, loss='mse'):
    model = K.Sequential([L.InputLayer(shape), L.Dense(width, activation='softmax')])
    model.compile('sgd', loss)
    return model
"""
GRAPH = "import tensorflow.compat.v1 as tf\nwith tf.Graph().as_default():\n"
SESSION = "P = lambda shape, dtype='float32': tf.placeholder(dtype, shape)\nrun = lambda *a: tf.Session().run(*a)\n"
TORCH = "import warnings\nT = lambda *shape: torch.ones(shape)\n"
JAX = "import optax\nfrom flax import linen, nnx\nJ = lambda *shape: jnp.ones(shape)\nKEY = jax.random.key(0)\n"


def programs_of(section, line, old):
    if section == "keras":
        setups = ("import keras as K", "K = tf.keras") if old else ("K = tf.keras",)
        bodies = [f"{setup}{NET}{line}" for setup in setups]
        return (
            [GRAPH + indent(f"tf.keras.backend.set_session(tf.Session())\n{body}", " ") for body in bodies]
            if old
            else bodies
        )
    if section == "tf":
        return [GRAPH + indent(SESSION + line, " ")]
    return [] if old else [{"torch": TORCH, "jax": JAX}.get(section, "") + line]


def mistakes(seed, old):
    draw, section = random.Random(seed), ""
    for line in (HERE / "mistakes.txt").read_text().splitlines():
        if heading := re.fullmatch(r"\[(\w+)]", line):
            section = heading[1]
        elif line and not line.startswith("#"):
            sizes = f"A, B, C, D = {draw.sample(range(3, 18), 4)}\n"
            yield from ((section, f"{ONES}{sizes}{program}\n0") for program in programs_of(section, line, old))


def calls(seed, count, old):
    """The differential tester's calls. TensorFlow words its errors differently while it builds a graph."""
    for family in map(load_family, family_names()):
        for name in family.names():
            dialect = dialect_of(name)
            for case in family.cases(name, count, seed) if dialect == "tf" or not old else ():
                if not case.pinned:
                    yield dialect, case.source
                    if dialect == "tf":
                        yield dialect, f"with tf.Graph().as_default():\n{indent(case.source, ' ')}\n0"


def collect(options):
    version = subprocess.check_output([options.oracle, "-V"], text=True)
    old = version.startswith("Python 3.7")
    asked = [("mistakes", *each) for each in mistakes(options.seed, old)]
    asked += [("calls", *each) for each in calls(options.seed, options.calls, old)]
    with tempfile.TemporaryDirectory() as folder:
        answers = oracle.ask(options.oracle, [source for _, _, source in asked], Path(folder, "answers"))
    for origin, library, source in asked:
        if answers[source]["status"] == "error":
            group = f"{origin} {library}{' 1.15' * old}"
            print(json.dumps({"group": group, "source": source, "message": answers[source]["message"]}))


def measure(options):
    from tensorcli.diagnose.explain import explain

    rows = [json.loads(line) for path in options.files for line in path.read_text().splitlines()]
    totals, missed = defaultdict(Counter), defaultdict(list)
    for row in rows:
        found = explain(row["message"]).diagnostics[0]
        known = found.severity == "error"
        totals[row["group"]].update(messages=1, understood=known, drawn=found.figure is not None)
        if not known:
            missed[re.sub(r"\{\{.*?\}\}|[^a-zA-Z ]", "", row["message"])[:90]].append(row["message"])
    for messages in sorted(missed.values(), key=len, reverse=True)[: options.show]:
        print(len(messages), repr(messages[0][:300]))
    for group, counts in sorted(totals.items()):
        print(f"{group}: {counts['understood']}/{counts['messages']} understood, {counts['drawn']} drawn")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    commands = parser.add_subparsers(required=True)
    collecting = commands.add_parser("collect")
    collecting.add_argument("--oracle", required=True, help="a Python with the frameworks; 3.7 means TensorFlow 1.15")
    collecting.add_argument("--seed", type=int, default=0)
    collecting.add_argument("-n", "--calls", type=int, default=8, help="calls for each name (default: 8)")
    collecting.set_defaults(command=collect)
    measuring = commands.add_parser("measure")
    measuring.add_argument("files", type=Path, nargs="+")
    measuring.add_argument("--show", type=int, default=20, help="kinds of missed message to print (default: 20)")
    measuring.set_defaults(command=measure)
    parsed = parser.parse_args()
    parsed.command(parsed)
