"""Runs ONNX Runtime's sample model with the first provider named. All must be built in."""

import sys

import numpy as np
import onnxruntime
from onnxruntime.datasets import get_example

provider = sys.argv[1]
available = onnxruntime.get_available_providers()
assert set(sys.argv[1:]) <= set(available), available
session = onnxruntime.InferenceSession(get_example("sigmoid.onnx"), providers=[provider])
# A provider that fails to start is replaced by the CPU's, with only a warning.
assert session.get_providers()[0] == provider, session.get_providers()
values = np.linspace(-3, 3, 60, dtype=np.float32).reshape(3, 4, 5)
(result,) = session.run(None, {"x": values})
np.testing.assert_allclose(result, 1 / (1 + np.exp(-values)), rtol=1e-4)
