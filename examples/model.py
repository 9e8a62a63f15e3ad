"""A model for --trace to table: tensorcli eval --trace 'from model import Net' 'Net()(torch.zeros(B, 3, 32, 32))'"""

from torch import nn


class Net(nn.Module):
    def __init__(self, classes=10):
        super().__init__()
        self.features = nn.Sequential(nn.Conv2d(3, 16, 5), nn.ReLU(), nn.MaxPool2d(2))
        self.head = nn.Linear(16 * 14 * 14, classes)

    def forward(self, images):
        return self.head(self.features(images).flatten(1))
