"""Runs a compiled operator on the named device, and the image codecs."""

import sys

import torch
from torchvision import io, ops

boxes = torch.tensor([[0.0, 0, 10, 10], [1, 1, 10, 10], [20, 20, 30, 30]], device=sys.argv[1])
scores = torch.tensor([0.9, 0.8, 0.7], device=sys.argv[1])
assert ops.nms(boxes, scores, 0.5).tolist() == [0, 2]

image = torch.full((3, 16, 16), 128, dtype=torch.uint8)
for encode in (io.encode_png, io.encode_jpeg):
    assert io.decode_image(encode(image)).equal(image), encode.__name__
