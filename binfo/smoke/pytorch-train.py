"""Trains a small convolutional network, and solves a linear system, on the named device."""

import sys

import torch
from torch import nn

device = sys.argv[1]
torch.manual_seed(0)
images = torch.randn(64, 1, 8, 8, device=device)
wanted = images.mean((2, 3)) * 8
model = nn.Sequential(nn.Conv2d(1, 4, 3), nn.ReLU(), nn.Flatten(), nn.Linear(144, 1)).to(device)
optimizer = torch.optim.Adam(model.parameters(), lr=0.01)
losses = []
for _ in range(60):
    optimizer.zero_grad()
    loss = nn.functional.mse_loss(model(images), wanted)
    loss.backward()
    optimizer.step()
    losses.append(loss.item())
assert losses[-1] < losses[0] / 10, losses

matrix = torch.tensor([[2.0, 1.0], [1.0, 3.0]], device=device)
solution = torch.linalg.solve(matrix, torch.tensor([4.0, 7.0], device=device))
torch.testing.assert_close(solution.cpu().numpy(), torch.tensor([1.0, 2.0]).numpy())
