"""Tells torch-xla where the PJRT plugin for AMD GPUs is, and how to start it.

torch_xla imports this module through its entry point. Importing it first is a circular import.
"""

import os
from pathlib import Path

from torch_xla.experimental.plugins import DevicePlugin


def _number(*names: str, default: int) -> int:
    """The first of these variables that is set: torch-xla's launcher and torchrun differ."""
    return next((int(os.environ[name]) for name in names if name in os.environ), default)


def _local_rank() -> int:
    return _number("PJRT_LOCAL_PROCESS_RANK", "LOCAL_RANK", default=0)


def _local_size() -> int:
    return _number("PJRT_LOCAL_PROCESS_COUNT", "LOCAL_WORLD_SIZE", default=1)


def _world_size() -> int:
    return _number("WORLD_SIZE", default=_local_size())


class RocmPlugin(DevicePlugin):
    def library_path(self) -> str:
        if "ROCM_PATH" not in os.environ:
            raise RuntimeError("ROCM_PATH is not set. Source the SDK's env_rocm.sh first.")
        library = Path(os.environ["ROCM_PATH"], "lib/openxla/pjrt_c_api_gpu_plugin.so")
        # torch-xla aborts the process when a plugin does not load.
        if not library.is_file():
            raise RuntimeError(f"{library} does not exist. Build it with `babs -b openxla`.")
        return str(library)

    def configure_single_process(self) -> None:
        """Nothing to set: a single process sees every GPU."""

    def physical_chip_count(self) -> int:
        return _number("GPU_NUM_DEVICES", default=1)

    def requires_xla_coordinator(self) -> bool:
        return _world_size() > 1

    def client_create_options(self) -> dict[str, str | bool | int | float | list[int]]:
        preallocate = os.environ.get("PJRT_ALLOCATOR_PREALLOCATE", "false")
        options = {
            "platform_name": "ROCM",
            "preallocate": preallocate.lower() in ("1", "true"),
            "memory_fraction": float(os.environ.get("PJRT_ALLOCATOR_FRACTION", "0.75")),
            "node_id": _number("RANK", default=_local_rank()),
            "num_nodes": _world_size(),
        }
        if _local_size() > 1:
            options["visible_devices"] = [_local_rank()]
        return options
