"""Times the live preview, key by key, with 1,000 variables defined: python tests/benchmarks/preview.py"""

import statistics
import sys
import time

from tensorcli.repl.completion import offers
from tensorcli.repl.preview import describe
from tensorcli.session import Session
from tensorcli.source import Source

TARGET_MS = 16

LINES = [
    "reshape(v17, [8, -1]) @ transpose(reshape(v903, [8, -1]))",
    "y = concatenate([v1, v2, v3], axis=1).sum(axis=0)",
    "v500 + ones([3, 1, 5])",
    "F.max_pool2d(nn.Conv2d(3, 16, 5)(images), 2).flatten(1)",
    "net(images).softmax(dim=-1).argmax(1)",
    "tf.reduce_mean(tf.matmul(tf.ones([64, 32]), tf.ones([32, 10])), axis=1)",
    "stack([v4[i] * 2 for i in range(8)])",
    "undefined_name + v999[:, None, 3:9]",
]


def filled_session():
    session = Session(undoable=True)
    setup = [f"v{number} = ones([16, 32])" for number in range(998)] + [
        "images = torch.zeros(8, 3, 32, 32)",
        "net = nn.Sequential(nn.Conv2d(3, 8, 3), nn.ReLU(), nn.Flatten(), nn.Linear(7200, 10))",
    ]
    assert session.run(Source("\n".join(setup))).status == "ok"
    return session


def milliseconds(work):
    times = []
    for line in LINES:
        for end in range(1, len(line) + 1):
            start = time.perf_counter()
            work(line[:end])
            times.append((time.perf_counter() - start) * 1000)
    return times


def main():
    session = filled_session()
    jobs = {
        "preview": lambda text: describe(session, text, len(text)),
        "completion": lambda text: offers(session, text),
    }
    worst = {}
    for name, work in jobs.items():
        milliseconds(work)  # a library's first use imports it
        times = [each for _ in range(3) for each in milliseconds(work)]
        worst[name] = statistics.quantiles(times, n=20)[-1]
        print(
            f"{name}: {len(times)} keys, median {statistics.median(times):.2f} ms,"
            f" 95th percentile {worst[name]:.2f} ms, worst {max(times):.2f} ms"
        )
    sys.exit(worst["preview"] > TARGET_MS)


if __name__ == "__main__":
    main()
