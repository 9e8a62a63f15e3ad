import torch
from einops.layers.torch import Rearrange, Reduce
from torch import nn


class Residual(nn.Module):
    def __init__(self, dim, fn):
        super().__init__()
        self.norm = nn.LayerNorm(dim)
        self.fn = fn

    def forward(self, x):
        return x + self.fn(self.norm(x))


def feed_forward(dim, hidden_dim):
    return nn.Sequential(nn.Linear(dim, hidden_dim), nn.GELU(), nn.Linear(hidden_dim, dim))


def mixer(*, image_size, channels, patch_size, dim, depth, num_classes):
    height, width = image_size
    assert height % patch_size == 0 and width % patch_size == 0, 'image must be divisible by patch size'
    num_patches = (height // patch_size) * (width // patch_size)
    return nn.Sequential(
        Rearrange('b c (h p1) (w p2) -> b (h w) (p1 p2 c)', p1=patch_size, p2=patch_size),
        nn.Linear(patch_size ** 2 * channels, dim),
        *[nn.Sequential(
            Residual(dim, nn.Sequential(
                Rearrange('b n d -> b d n'),
                feed_forward(num_patches, 22),
                Rearrange('b d n -> b n d'),
            )),
            Residual(dim, feed_forward(dim, dim * 2)),
        ) for _ in range(depth)],
        nn.LayerNorm(dim),
        Reduce('b n d -> b d', 'mean'),
        nn.Linear(dim, num_classes),
    )


model = mixer(image_size=(12, 20), channels=3, patch_size=4, dim=28, depth=2, num_classes=9)
img = torch.randn(6, 3, 12, 20)
pred = model(img)
loss = nn.CrossEntropyLoss()(pred, torch.randint(0, 9, (6,)))
loss.backward()
