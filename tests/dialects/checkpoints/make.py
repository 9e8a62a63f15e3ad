"""Writes the files beside it, with the real PyTorch and safetensors: `PYTHON make.py`."""

import argparse

import torch
from safetensors.torch import save_file
from torch import nn

net = nn.Sequential(nn.Linear(4, 3), nn.BatchNorm1d(3), nn.Linear(3, 2))
state = net.state_dict()
torch.save(state, "plain.pt")
torch.save(state, "old.pth", _use_new_zipfile_serialization=False)
torch.save(state, "protocol4.pt", pickle_protocol=4)
torch.save(nn.DataParallel(net).state_dict(), "parallel.pt")
extras = {"half": torch.ones(2, 1).half(), "wide": torch.ones(5, dtype=torch.uint16), "p": nn.Parameter(torch.ones(1))}
torch.save({"model": state, "epoch": 3, "args": argparse.Namespace(lr=1), "sizes": [1, (2, 3.5)], **extras}, "run.pt")
save_file(state, "plain.safetensors")
