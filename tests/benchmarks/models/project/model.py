"""A decoder with grouped queries and gated feed-forward layers."""

from dataclasses import dataclass

import torch
from torch import nn
from torch.nn import functional as F


@dataclass
class Config:
    words: int = 32_000
    steps: int = 512
    width: int = 768
    heads: int = 12
    groups: int = 4
    depth: int = 12


class Norm(nn.Module):
    def __init__(self, width):
        super().__init__()
        self.gain = nn.Parameter(torch.ones(width))

    def forward(self, x):
        return self.gain * x * torch.rsqrt(x.pow(2).mean(-1, keepdim=True) + 1e-6)


class Attention(nn.Module):
    def __init__(self, config):
        super().__init__()
        self.heads, self.groups, self.size = config.heads, config.groups, config.width // config.heads
        self.query = nn.Linear(config.width, config.width)
        self.pair = nn.Linear(config.width, 2 * self.groups * self.size)
        self.mix = nn.Linear(config.width, config.width)

    def forward(self, x):
        rows, steps, width = x.shape
        q = self.query(x).view(rows, steps, self.heads, self.size).transpose(1, 2)
        k, v = self.pair(x).view(rows, steps, 2 * self.groups, self.size).transpose(1, 2).chunk(2, dim=1)
        k, v = (part.repeat_interleave(self.heads // self.groups, dim=1) for part in (k, v))
        mixed = F.scaled_dot_product_attention(q, k, v, is_causal=True)
        return self.mix(mixed.transpose(1, 2).reshape(rows, steps, width))


class Block(nn.Module):
    def __init__(self, config):
        super().__init__()
        self.first, self.second, self.attention = Norm(config.width), Norm(config.width), Attention(config)
        self.up, self.down = nn.Linear(config.width, 8 * config.width), nn.Linear(4 * config.width, config.width)

    def forward(self, x):
        x = x + self.attention(self.first(x))
        gate, value = self.up(self.second(x)).chunk(2, dim=-1)
        return x + self.down(F.silu(gate) * value)


class Decoder(nn.Module):
    def __init__(self, config):
        super().__init__()
        self.words, self.places = nn.Embedding(config.words, config.width), nn.Embedding(config.steps, config.width)
        self.blocks = nn.ModuleList(Block(config) for _ in range(config.depth))
        self.norm, self.head = Norm(config.width), nn.Linear(config.width, config.words, bias=False)

    def forward(self, ids, targets):
        x = self.words(ids) + self.places(torch.arange(ids.size(1)))
        for block in self.blocks:
            x = block(x)
        return F.cross_entropy(self.head(self.norm(x)).flatten(0, 1), targets.flatten())
