"""Times a training loop with and without the recorder of `debug`: python tests/benchmarks/recorder.py PYTHON

PYTHON needs PyTorch. The model is small, since the recorder's cost is for each expression, whatever its size. It is the
CPU time of the loop on one thread, the best of five.
"""

import subprocess
import sys
import time

TARGET = 1.1


def train():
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
    loader = DataLoader(TensorDataset(torch.randn(6400, 1, 28, 28), torch.randint(10, (6400,))), batch_size=64)
    times = []
    for _ in range(5):
        start = time.process_time()
        for x, y in loader:
            logits = model(x)
            loss = nn.functional.cross_entropy(logits, y)
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            correct += (logits.argmax(1) == y).sum().item()
        times.append(time.process_time() - start)
    print(min(times) * 1000 / len(loader))


def main(python):
    commands = [python, __file__], [sys.executable, "-m", "tensorcli", "debug", __file__, "--python", python]
    runs = [[float(subprocess.check_output(command)) for command in commands] for _ in range(2)]
    plain, recorded = map(min, zip(*runs))
    print(f"a step takes {plain:.2f} ms, and {recorded:.2f} ms under debug: {recorded / plain:.2f} times as long")
    sys.exit(recorded / plain > TARGET)


if __name__ == "__main__":
    main(sys.argv[1]) if sys.argv[1:] else train()
