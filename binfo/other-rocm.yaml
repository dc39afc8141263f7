# How `babs doctor` recognises a ROCm that is not the SDK. Paths may hold wildcards.
# Variables that name a folder of one:
variables: [ROCM_PATH, ROCM_HOME, HIP_PATH, HIP_CLANG_PATH, HIP_DEVICE_LIB_PATH]
# Installations of their own, which no build searches:
folders: [/opt/rocm*]
# A distribution's ROCm, which lies among the host's tools and headers:
visible: [/usr/bin/hipcc, /usr/include/hip/hip_runtime.h, /usr/include/hsa/hsa.h]
