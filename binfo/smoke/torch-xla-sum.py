"""Compiles and runs a small graph on the device that PJRT_DEVICE names."""

import os

import torch
import torch_xla

values = torch.arange(4.0, device=torch_xla.device())
assert (values * values).sum().item() == 14
kind = torch_xla.core.xla_model.xla_device_hw(values.device)
assert kind == os.environ["PJRT_DEVICE"], kind
