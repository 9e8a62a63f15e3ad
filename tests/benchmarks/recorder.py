"""Times a training loop with and without the recorder of `debug`: python tests/benchmarks/recorder.py PYTHON

PYTHON needs PyTorch. The model is small, since the recorder's cost is for each expression, whatever its size. It is the
CPU time of the loop on one thread. The two take turns in one process, and the figure is the median of their ratios.
"""

import runpy
import statistics
import subprocess
import sys
import time

TARGET = 1.1


def epochs():
    """Trains, and gives the milliseconds for a step of each epoch."""
    import torch
    from torch import nn
    from torch.utils.data import DataLoader, TensorDataset

    class Net(nn.Module):
        def __init__(self):
            super().__init__()
            self.first, self.second, self.head = nn.Linear(784, 128), nn.Linear(128, 128), nn.Linear(128, 10)

        def forward(self, x):
            x = torch.relu(self.first(x.view(x.size(0), -1)))
            x = x + torch.relu(self.second(x))
            return self.head(x)

    torch.set_num_threads(1)
    model, correct = Net(), 0
    optimizer = torch.optim.SGD(model.parameters(), 0.01)
    loader = DataLoader(TensorDataset(torch.randn(1280, 1, 28, 28), torch.randint(10, (1280,))), batch_size=64)
    while True:
        start = time.process_time()
        for x, y in loader:
            logits = model(x)
            loss = nn.functional.cross_entropy(logits, y)
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            correct += (logits.argmax(1) == y).sum().item()
        yield (time.process_time() - start) * 1000 / len(loader)


def compare():
    unrecorded = runpy.run_path(__file__)["epochs"]  # only what is imported is recorded
    pairs = [pair for _, pair in zip(range(40), zip(unrecorded(), epochs()))]
    ratio = statistics.median(recorded / plain for plain, recorded in pairs)
    print(
        f"a step takes {statistics.median(plain for plain, _ in pairs):.2f} ms, and {ratio:.2f} times that under debug"
    )
    return ratio > TARGET


if __name__ == "__main__":
    command = [sys.executable, "-m", "tensorcli", "debug", __file__, "--python", *sys.argv[1:]]
    sys.exit(subprocess.call(command) if sys.argv[1:] else compare())
