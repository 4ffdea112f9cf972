"""Importing this hands the reciprocal part of PME to hyfft, in the CUDA Contexts that OpenMM makes later."""

from pathlib import Path

from openmm import Platform


def _load() -> None:
    plugin = Path(__file__).with_name("libhyfft_openmm.so")
    if not plugin.exists():
        raise ImportError(
            "hyfft was built without its plugin for OpenMM; "
            "install it again, with pip's option -C cmake.define.HYFFT_BUILD_OPENMM=ON"
        )
    if not any(Platform.getPlatform(i).getName() == "CUDA" for i in range(Platform.getNumPlatforms())):
        failures = [failure for failure in Platform.getPluginLoadFailures() if "libOpenMMCUDA" in failure]
        cause = failures[0] if failures else "install openmm[cuda13]"
        raise ImportError(f"hyfft's plugin needs OpenMM's CUDA platform, which is not loaded: {cause}")
    Platform.loadPluginLibrary(str(plugin))


_load()
