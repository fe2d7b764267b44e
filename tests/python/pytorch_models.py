"""Writes PyTorch's side of test_pytorch.py. It needs PyTorch and safetensors.

pytorch_models.py FOLDER

Each model gets NAME.safetensors, and NAME.npz with an input and its output in ingot's order of axes.
"""

import sys
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import save_file
from torch import nn


class Module(nn.Module):
    def __init__(self, forward, **parts):
        super().__init__()
        for name, part in parts.items():
            self.add_module(name, part)
        self.forward = lambda x: forward(self, x)


def first(x):
    return x.movedim(-1, 1)


def last(x):
    return x.movedim(1, -1)


def classifier():
    features = [nn.Conv2d(3, 4, 3, bias=False), nn.BatchNorm2d(4), nn.ReLU(), nn.Conv2d(4, 8, 3, groups=4)]
    features += [
        nn.BatchNorm2d(8, eps=1e-2, affine=False),
        nn.MaxPool2d(2),
        nn.Conv2d(8, 4, (1, 2), groups=2),
    ]
    return Module(
        lambda m, x: m.head(m.features(first(x)).flatten(1)),
        features=nn.Sequential(*features),
        head=nn.Linear(24, 5),
    )


torch.manual_seed(0)
MODELS = {
    "Classifier": ((1, 8, 12, 3), classifier()),
    "Filter": ((1, 5, 6, 3), Module(lambda m, x: last(m.conv(first(x))), conv=nn.Conv2d(3, 3, 3))),
    "Planes": (
        (1, 3, 4, 5),
        Module(lambda m, x: m.head(m.conv(x).flatten(1)), conv=nn.Conv2d(3, 2, 3), head=nn.Linear(12, 2)),
    ),
    "Sound": (
        (1, 9, 1, 2),
        Module(
            lambda m, x: m.head(m.rnn(last(m.conv(first(x[:, :, 0]))))[0].flatten(1)),
            conv=nn.Conv1d(2, 3, 3),
            rnn=nn.GRU(3, 4, num_layers=2, batch_first=True),
            head=nn.Linear(28, 2),
        ),
    ),
    "BothWays": (
        (1, 5, 3),
        Module(
            lambda m, x: m.plain(m.lstm(x)[0])[0],
            lstm=nn.LSTM(3, 4, bidirectional=True, batch_first=True),
            plain=nn.RNN(8, 2, bias=False, batch_first=True),
        ),
    ),
    "Projected": (
        (1, 5, 3),
        Module(lambda m, x: m.lstm(x)[0], lstm=nn.LSTM(3, 4, proj_size=2, batch_first=True)),
    ),
    "Step": ((1, 3), Module(lambda m, x: m.cell(x), cell=nn.GRUCell(3, 4))),
    "Upwards": (
        (1, 3, 4, 2),
        Module(
            lambda m, x: last(m.norm(m.up(first(x)))),
            up=nn.ConvTranspose2d(2, 3, (2, 3), stride=2),
            norm=nn.BatchNorm2d(3),
        ),
    ),
    "Volume": ((1, 3, 4, 5, 2), Module(lambda m, x: last(m.conv(first(x))), conv=nn.Conv3d(2, 3, 2))),
}

folder = Path(sys.argv[1])
for name, (shape, model) in MODELS.items():
    for norm in model.modules():
        for values in norm.state_dict().values() if isinstance(norm, nn.BatchNorm2d) else []:
            values.copy_(torch.rand(values.shape) + 0.5)
    save_file(model.eval().state_dict(), folder / f"{name}.safetensors")
    x = torch.randn(shape)
    np.savez(folder / f"{name}.npz", x=x.numpy(), y=model(x).detach().numpy())
