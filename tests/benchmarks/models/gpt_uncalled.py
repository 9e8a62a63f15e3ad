"""A GPT of 12 layers, in a file that never calls it."""

import torch
from torch import nn
from torch.nn import functional as F

WORDS, STEPS, WIDTH, HEADS = 50_257, 1024, 768, 12


class Block(nn.Module):
    def __init__(self):
        super().__init__()
        self.norms = nn.ModuleList([nn.LayerNorm(WIDTH), nn.LayerNorm(WIDTH)])
        self.qkv, self.mix = nn.Linear(WIDTH, 3 * WIDTH), nn.Linear(WIDTH, WIDTH)
        self.mlp = nn.Sequential(nn.Linear(WIDTH, 4 * WIDTH), nn.GELU(), nn.Linear(4 * WIDTH, WIDTH), nn.Dropout(0.1))
        self.register_buffer("mask", torch.tril(torch.ones(STEPS, STEPS)))

    def forward(self, x):
        batch, steps, _ = x.shape
        parts = self.qkv(self.norms[0](x)).split(WIDTH, dim=2)
        q, k, v = (part.view(batch, steps, HEADS, -1).transpose(1, 2) for part in parts)
        scores = (q @ k.transpose(-2, -1) * k.size(-1) ** -0.5).masked_fill(self.mask[:steps, :steps] == 0, -1e9)
        x = x + self.mix((F.softmax(scores, dim=-1) @ v).transpose(1, 2).reshape(batch, steps, WIDTH))
        return x + self.mlp(self.norms[1](x))


class GPT(nn.Module):
    def __init__(self):
        super().__init__()
        self.words, self.places = nn.Embedding(WORDS, WIDTH), nn.Embedding(STEPS, WIDTH)
        self.blocks = nn.Sequential(*(Block() for _ in range(12)), nn.LayerNorm(WIDTH))
        self.head = nn.Linear(WIDTH, WORDS, bias=False)

    def forward(self, ids):
        return self.head(self.blocks(self.words(ids) + self.places(torch.arange(ids.size(1)))))
