"""Two-tower contrastive training with a small trainer class."""
import logging
from dataclasses import dataclass, field

import torch
import torch.nn as nn
import torch.nn.functional as F

logger = logging.getLogger(__name__)


@dataclass
class Settings:
    embed_dim: int = 18
    text_width: int = 20
    channels: list[int] = field(default_factory=lambda: [3, 8, 12])
    lr: float = 5e-4


class SqueezeExcite(nn.Module):
    def __init__(self, channels: int, reduction: int = 4):
        super().__init__()
        self.fc = nn.Sequential(nn.Linear(channels, channels // reduction), nn.SiLU(),
                                nn.Linear(channels // reduction, channels), nn.Sigmoid())

    def forward(self, x):
        b, c, _, _ = x.size()
        return x * self.fc(x.mean((2, 3))).view(b, c, 1, 1).expand_as(x)


class TwoTowers(nn.Module):
    def __init__(self, cfg: Settings):
        super().__init__()
        self.vision = nn.Sequential()
        for i, (c_in, c_out) in enumerate(zip(cfg.channels, cfg.channels[1:])):
            self.vision.add_module(f"conv{i}", nn.Conv2d(c_in, c_out, 3, stride=2))
            self.vision.add_module(f"norm{i}", nn.GroupNorm(4, c_out))
            self.vision.add_module(f"se{i}", SqueezeExcite(c_out))
        self.image_proj = nn.Linear(12 * 4 * 5, cfg.embed_dim)
        self.tokens = nn.Embedding(99, cfg.text_width)
        self.attn = nn.MultiheadAttention(cfg.text_width, 2, batch_first=True)
        self.text_proj = nn.Parameter(torch.randn(cfg.text_width, cfg.embed_dim))
        self.logit_scale = nn.Parameter(torch.ones([]) * 2.6)

    @property
    def device(self):
        return next(self.parameters()).device

    def forward(self, images, text):
        v = self.image_proj(self.vision(images).flatten(start_dim=1))
        t = self.tokens(text)
        t, _ = self.attn(t, t, t, key_padding_mask=text.eq(0))
        mask = text.ne(0).unsqueeze(-1).float()
        t = ((t * mask).sum(1) / mask.sum(1)) @ self.text_proj
        v = v / v.norm(dim=1, keepdim=True)
        return self.logit_scale.exp() * v @ F.normalize(t, dim=-1).t()


class Trainer:
    def __init__(self, model, cfg):
        self.model = model
        self.optimizer = torch.optim.AdamW(filter(lambda p: p.requires_grad, model.parameters()), lr=cfg.lr)

    def fit(self, batches):
        for step, (images, text) in enumerate(batches):
            logits = self.model(images.to(self.model.device), text)
            labels = torch.arange(len(logits))
            loss = (F.cross_entropy(logits, labels) + F.cross_entropy(logits.T, labels)) / 2
            self.optimizer.zero_grad()
            loss.backward()
            self.optimizer.step()
            logger.info("step %d loss %.3f", step, loss.item())
        return logits


def batches(n, batch_size=7):
    for _ in range(n):
        yield torch.randn(batch_size, 3, 20, 24), torch.randint(1, 99, (batch_size, 9))


settings = Settings()
similarity = Trainer(TwoTowers(settings), settings).fit(batches(3))
ranks = similarity.argsort(dim=1, descending=True)[:, :2]
