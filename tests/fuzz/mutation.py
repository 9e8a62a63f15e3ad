"""Damage to text: the slips of a programmer, and what copying from a page does."""

import re

_TOKEN = re.compile(r"\w+|\s+|.")
_WORDS = "None 0 -1 1 2 10**11 0.5 '' [] () {} input() True * ** , : = ( ) [ ] not lambda: self ...".split()  # noqa: SIM905
_NOISE = [
    *"\ufeff\u00a0\u200b\u2212“”‘’，（）：［］\t\r\n\x0c\x00\x1b\\'\"#`%!$é张😀\u2028",
    *(">>> ", "... ", "In [1]: ", "Out[1]: ", "   ...: ", "```", "```python\n", '"""', "&gt;", "[/bold]", "9" * 30),
    *(
        "tensor(",
        "array([",
        ", dtype=float32)",
        "[[1 2]\n [3 4]]",
        "tf.Tensor(",
        ", shape=(2,)",
        "<",
        "?",
        "-1",
        "None",
    ),
]
_SLIPS = {",": "，", "(": "（", ")": "）", ":": "：", "-": "−", " ": "\u00a0", "    ": "\t", "\n": "\r\n", '"': "“"}


def mutated(text, random):
    """A few tokens or lines changed, mostly so that the text still parses."""
    for _ in range(random.randint(1, 3)):
        move = random.random()
        parts = text.splitlines(keepends=True) if move < 0.2 else _TOKEN.findall(text)
        words = [at for at, part in enumerate(parts) if part[0].isalnum()] or range(len(parts))
        if not parts:
            break
        at, other = random.choice(words), random.choice(words)
        if move < 0.2:
            parts[at] = random.choice(["", parts[other], parts[at] * 2])
        else:
            parts[at] = parts[other] if move < 0.6 else random.choice(_WORDS)
        text = "".join(parts)
    return text


def garbled(text, random):
    """Stray characters, and pieces lost or repeated."""
    for _ in range(random.randint(0, 4)):
        start = random.randint(0, len(text))
        end = min(start + random.choice([0, 0, 1, 5, 40]), len(text))
        piece = random.choice([random.choice(_NOISE)] * 4 + ["", text[start:end] * random.choice([2, 300])])
        text = text[:start] + piece + text[end:]
    return text


def pasted(text, random):
    """As it may arrive from a blog, a notebook or a terminal."""
    lines = text.splitlines()
    prefix = random.choice(["", "    ", "\t", ">>> ", "In [{}]: ", "{} ", "{:3}| ", "> "])
    lines = [
        ("... " if prefix == ">>> " and line[:1] == " " else prefix.format(n)) + line for n, line in enumerate(lines, 1)
    ]
    if random.random() < 0.3:
        lines.insert(
            random.randint(0, len(lines)), random.choice(["%time", "!ls", "[1 2 3]", "Out[2]: 3", "tensor([1.])"])
        )
    text = "\n".join(["```python", *lines, "```"] if random.random() < 0.2 else lines)
    for plain in random.sample(sorted(_SLIPS), random.randint(0, 2)):
        text = text.replace(plain, _SLIPS[plain], random.choice([-1, 1, 3]))
    return garbled(text, random) if random.random() < 0.4 else text
