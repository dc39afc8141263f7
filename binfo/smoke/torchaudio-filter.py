"""Runs a compiled filter, and finds a tone in a spectrogram."""

import torch
import torchaudio

# torchaudio falls back to Python without a word when its library is missing.
assert torchaudio._extension._IS_TORCHAUDIO_EXT_AVAILABLE
impulse, feedback = torch.tensor([1.0, 0, 0]), torch.tensor([1.0, -0.5])
response = torchaudio.functional.lfilter(impulse, feedback, torch.tensor([1.0, 0]))
assert response.tolist() == [1, 0.5, 0.25], response

tone = torch.sin(2 * torch.pi * torch.arange(4096) / 8)
assert torchaudio.transforms.Spectrogram(n_fft=256)(tone).mean(1).argmax() == 256 / 8
