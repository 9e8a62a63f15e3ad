"""A classifier with one wrong size. Try: tensorcli check examples/train.py"""

import torch
import torch.nn.functional as F
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.conv = nn.Conv2d(3, 16, 5)
        self.fc = nn.Linear(400, 10)

    def forward(self, x):
        x = F.max_pool2d(F.relu(self.conv(x)), 2)
        x = x.view(-1, 400)
        return self.fc(x)


net = Net()
images = torch.randn(4, 3, 24, 24)
labels = torch.tensor([3, 1, 4, 1])
loss = F.cross_entropy(net(images), labels)
loss.backward()
