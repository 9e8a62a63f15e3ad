import torch
import torch.nn as nn
from einops import einsum, rearrange, reduce, repeat


def exists(val):
    return val is not None


class CrossAttention(nn.Module):
    def __init__(self, dim, context_dim=None, heads=4, dim_head=6):
        super().__init__()
        inner_dim = heads * dim_head
        self.heads = heads
        self.scale = dim_head ** -0.5
        self.to_q = nn.Linear(dim, inner_dim, bias=False)
        self.to_kv = nn.Linear(context_dim or dim, inner_dim * 2, bias=False)
        self.to_out = nn.Linear(inner_dim, dim)

    def forward(self, x, context=None, mask=None):
        context = context if exists(context) else x
        q, k, v = self.to_q(x), *self.to_kv(context).chunk(2, dim=-1)
        q, k, v = map(lambda t: rearrange(t, 'b n (h d) -> b h n d', h=self.heads), (q, k, v))
        sim = einsum(q, k, 'b h i d, b h j d -> b h i j') * self.scale
        if exists(mask):
            sim = sim.masked_fill(~rearrange(mask, 'b j -> b 1 1 j'), -torch.finfo(sim.dtype).max)
        out = einsum(sim.softmax(dim=-1), v, 'b h i j, b h j d -> b h i d')
        return self.to_out(rearrange(out, 'b h n d -> b n (h d)'))


video = torch.randn(2, 5, 3, 16, 24)  # batch, frames, channels, height, width
frames = rearrange(video, 'b t c h w -> (b t) c h w')
pooled = reduce(frames, 'n c (h 2) (w 2) -> n c h w', 'max')
features = nn.Conv2d(3, 14, kernel_size=4, stride=4)(pooled)
tokens = rearrange(features, '(b t) c h w -> b (t h w) c', b=2)

latents = repeat(torch.randn(7, 18), 'n d -> b n d', b=video.shape[0])
mask = torch.ones(2, 30, dtype=torch.bool)
latents = latents + CrossAttention(18, context_dim=14)(latents, tokens, mask=mask)
latents = latents + CrossAttention(18, heads=3)(latents)
summary = reduce(latents, 'b n d -> b d', 'mean')
logits = nn.Linear(18, 11)(summary)
print(logits.shape)
