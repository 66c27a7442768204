"""Where this Python environment keeps NVIDIA's libraries and FFTW."""

import sys
from pathlib import Path


def library_folders() -> list[str]:
    """The folders of NVIDIA's wheels, and then conda's. The library searches them before the system's.

    A process loads each library once, and PyTorch and JAX fail on older ones than their own. A wheel for another major
    version of CUDA is passed over, since its files have other names. NCCL's has the same name, and serves either.
    """
    # Python puts the current folder on its path unasked.
    packages = [path for path in map(Path, sys.path) if path.is_absolute() and (path / "nvidia").is_dir()]
    wheels = [folder for path in packages if not path.samefile(".") for folder in sorted(path.glob("nvidia/*/lib"))]
    prefixes = map(Path, dict.fromkeys([sys.prefix, sys.base_prefix]))
    conda = [prefix / "lib" for prefix in prefixes if (prefix / "conda-meta").is_dir()]
    return [str(folder) for folder in wheels + conda]
