"""A model that nothing calls, made of the project's own layers."""

from model import Block, Config, Norm
from torch import nn


class Encoder(nn.Module):
    def __init__(self, classes=10, patch=16):
        super().__init__()
        config = Config(width=384, heads=6, groups=2, depth=6)
        self.patches = nn.Conv2d(3, config.width, patch, stride=patch)
        self.blocks = nn.Sequential(*(Block(config) for _ in range(config.depth)))
        self.norm, self.head = Norm(config.width), nn.Linear(config.width, classes)

    def forward(self, images):
        x = self.blocks(self.patches(images).flatten(2).transpose(1, 2))
        return self.head(self.norm(x).mean(1))
