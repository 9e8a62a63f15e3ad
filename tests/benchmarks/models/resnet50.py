"""ResNet-50, trained for 90 epochs."""

import torch
from torch import nn
from torch.utils.data import DataLoader, TensorDataset


def conv_norm(inputs, outputs, kernel, stride=1):
    return nn.Sequential(nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2, bias=False), nn.BatchNorm2d(outputs))


class Bottleneck(nn.Module):
    def __init__(self, inputs, width, stride):
        super().__init__()
        self.narrow = conv_norm(inputs, width, 1)
        self.middle = conv_norm(width, width, 3, stride)
        self.widen = conv_norm(width, 4 * width, 1)
        self.shortcut = conv_norm(inputs, 4 * width, 1, stride) if inputs != 4 * width else nn.Identity()

    def forward(self, x):
        y = self.middle(self.narrow(x).relu()).relu()
        return (self.widen(y) + self.shortcut(x)).relu()


layers, channels = [conv_norm(3, 64, 7, 2), nn.ReLU(), nn.MaxPool2d(3, 2, 1)], 64
for stage, blocks in enumerate([3, 4, 6, 3]):
    for block in range(blocks):
        layers.append(Bottleneck(channels, 64 * 2**stage, 2 if stage and not block else 1))
        channels = 256 * 2**stage
model = nn.Sequential(*layers, nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(channels, 1000))
assert sum(weight.numel() for weight in model.parameters()) == 25_557_032

data = TensorDataset(torch.randn(50_000, 3, 224, 224), torch.randint(0, 1000, (50_000,)))
optimizer = torch.optim.SGD(model.parameters(), lr=0.1, momentum=0.9)
for epoch in range(90):
    for images, labels in DataLoader(data, batch_size=256, shuffle=True):
        loss = nn.functional.cross_entropy(model(images), labels)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
    print(epoch, loss.item())
