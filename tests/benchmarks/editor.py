"""Times the language server's answer to an edit of a 500-line model: python -m tests.benchmarks.editor (Linux)"""

import os
import statistics
import sys
import tempfile
import time
from pathlib import Path

from tests.lsp_client import Client

TARGET_MS = 300
BLOCKS = 24
BLOCK = """

class Block{n}(nn.Module):
    def __init__(self, width, heads):
        super().__init__()
        self.heads = heads
        self.norm = nn.LayerNorm(width)
        self.qkv = nn.Linear(width, 3 * width)
        self.up = nn.Linear(width, 4 * width)
        self.down = nn.Linear(4 * width, width)

    def forward(self, x):
        batch, steps, width = x.shape
        qkv = self.qkv(self.norm(x)).view(batch, steps, 3, self.heads, -1)
        q, k, v = qkv.permute(2, 0, 3, 1, 4)
        scores = q @ k.transpose(-2, -1) / 8
        mixed = scores.softmax(-1) @ v
        x = x + mixed.transpose(1, 2).reshape(batch, steps, width)
        hidden = self.up(x).relu()
        return x + self.down(hidden)
"""
MODEL = f"""import torch
from torch import nn
{"".join(BLOCK.format(n=n) for n in range(BLOCKS))}

class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.embed = nn.Embedding(1000, 768)
        self.blocks = nn.Sequential({", ".join(f"Block{n}(768, 12)" for n in range(BLOCKS))})
        self.head = nn.Linear(768, 1000)

    def forward(self, tokens):
        x = self.embed(tokens)
        x = self.blocks(x)
        logits = self.head(x)
        return logits


net = Net()
"""
CALL = "out = net(torch.randint(0, 1000, (8, 128)))\n"
TEXTS = {
    "called": MODEL + CALL,
    "with an error": MODEL.replace("Linear(768, 1000)", "Linear(512, 1000)") + CALL,
    "never called": MODEL,
}


def cpu_ms(process):
    fields = Path(f"/proc/{process.pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) * 1000 / os.sysconf("SC_CLK_TCK")


def main():
    worst = []
    with tempfile.TemporaryDirectory() as folder, Client() as client:
        path = Path(folder, "model.py")
        for name, text in TEXTS.items():
            cpu, wall = [], []
            for edit in range(10):
                used, start = cpu_ms(client.process), time.perf_counter()
                client.type(path, text.replace("/ 8", f"/ {edit + 1}"))
                assert len(client.hints(path)) > 8 * BLOCKS  # they follow the findings
                cpu.append(cpu_ms(client.process) - used)
                wall.append((time.perf_counter() - start) * 1000)
            worst.append(max(cpu[1:]))  # the first edit imports the library
            print(
                f"{name}: {text.count(chr(10))} lines, median {statistics.median(cpu[1:]):.0f} ms of CPU,"
                f" worst {worst[-1]:.0f} ms; median {statistics.median(wall[1:]):.0f} ms on the clock"
            )
    sys.exit(max(worst) > TARGET_MS)


if __name__ == "__main__":
    main()
