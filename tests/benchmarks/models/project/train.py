"""A project's entry point: options, a warm-up, accumulated gradients, evaluation and checkpoints."""

import argparse
import math

import torch
from data import batch_of
from model import Config, Decoder

parser = argparse.ArgumentParser()
parser.add_argument("--data", default="tokens")
parser.add_argument("--rows", type=int, default=16)
parser.add_argument("--updates", type=int, default=100_000)
parser.add_argument("--warm-up", type=int, default=2000)
parser.add_argument("--accumulate", type=int, default=32)
options = parser.parse_args()

config = Config()
model = Decoder(config)
optimizer = torch.optim.AdamW([weight for weight in model.parameters() if weight.requires_grad], lr=3e-4)


def rate_at(update):
    if update < options.warm_up:
        return 3e-4 * (update + 1) / options.warm_up
    return 1.5e-4 * (1 + math.cos(math.pi * update / options.updates))


@torch.no_grad()
def evaluate(split):
    losses = torch.zeros(100)
    for number in range(100):
        losses[number] = model(*batch_of(options.data, split, options.rows, config.steps)).item()
    return losses.mean()


for update in range(options.updates):
    for group in optimizer.param_groups:
        group["lr"] = rate_at(update)
    if update % 1000 == 0:
        model.eval()
        print(update, {split: evaluate(split) for split in ("train", "test")})
        model.train()
        torch.save(model.state_dict(), "latest.pt")
    for _ in range(options.accumulate):
        loss = model(*batch_of(options.data, "train", options.rows, config.steps)) / options.accumulate
        loss.backward()
    torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
    optimizer.step()
    optimizer.zero_grad()
