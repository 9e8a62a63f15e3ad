import math

import torch
import torch.nn.functional as F
from torch import nn
from tqdm.auto import trange

TIMESTEPS = 15
betas = torch.linspace(1e-4, 0.02, TIMESTEPS)
alphas = 1.0 - betas
alphas_cumprod = torch.cumprod(alphas, dim=0)
alphas_cumprod_prev = F.pad(alphas_cumprod[:-1], (1, 0), value=1.0)
posterior_variance = betas * (1.0 - alphas_cumprod_prev) / (1.0 - alphas_cumprod)


def extract(a, t, x_shape):
    return a.gather(-1, t).reshape(t.shape[0], *((1,) * (len(x_shape) - 1)))


def timestep_embedding(t, dim):
    half = dim // 2
    freqs = torch.exp(-math.log(10000) * torch.arange(half, dtype=torch.float32) / half)
    args = t[:, None].float() * freqs[None, :]
    return torch.cat([args.sin(), args.cos()], dim=-1)


class Denoiser(nn.Module):
    def __init__(self, channels=3, width=8, time_dim=22):
        super().__init__()
        self.time_dim = time_dim
        self.time_mlp = nn.Sequential(nn.Linear(time_dim, 26), nn.SiLU(), nn.Linear(26, width * 2))
        self.inc = nn.Conv2d(channels, width, 3, padding="same")
        self.down = nn.Conv2d(width, width, 4, 2, 1)
        self.out = nn.Conv2d(width * 2, channels, 1)

    def forward(self, x, t):
        scale, shift = self.time_mlp(timestep_embedding(t, self.time_dim))[..., None, None].chunk(2, dim=1)
        skip = F.silu(self.inc(x))
        h = self.down(skip) * (1 + scale) + shift
        h = F.interpolate(h, scale_factor=2, mode="nearest")
        return self.out(torch.cat([h, skip], dim=1))


model = Denoiser()
optimizer = torch.optim.Adam(model.parameters(), lr=1e-3)
x0 = torch.rand(5, 3, 12, 20)
for step in trange(3):
    t = torch.randint(0, TIMESTEPS, (x0.shape[0],)).long()
    noise = torch.randn_like(x0)
    noisy = extract(alphas_cumprod.sqrt(), t, x0.shape) * x0 + extract((1 - alphas_cumprod).sqrt(), t, x0.shape) * noise
    loss = F.mse_loss(model(noisy, t), noise)
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()

with torch.no_grad():
    img = torch.randn(2, 3, 12, 20)
    for i in reversed(range(TIMESTEPS)):
        eps = model(img, torch.full((2,), i, dtype=torch.long))
        img = (img - betas[i] / (1 - alphas_cumprod[i]).sqrt() * eps) / alphas[i].sqrt()
        if i > 0:
            img = img + posterior_variance[i].sqrt() * torch.randn_like(img)
pictures = (img.clamp(0, 1) * 255).to(torch.uint8).permute(0, 2, 3, 1)
