"""Windows of tokens, from files that need not be there."""

import os

import numpy as np
import torch


def batch_of(folder, split, rows, steps):
    tokens = np.memmap(os.path.join(folder, f"{split}.bin"), dtype=np.uint16, mode="r")
    starts = torch.randint(len(tokens) - steps - 1, (rows,))
    windows = torch.stack([torch.from_numpy(tokens[at : at + steps + 1].astype(np.int64)) for at in starts])
    return windows[:, :-1], windows[:, 1:]
