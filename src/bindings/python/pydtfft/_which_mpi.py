"""Which MPI the process has loaded. Run as a script, it prints the compiler wrapper of the one that mpi4py uses."""

import os
import re
import subprocess
from pathlib import Path


def loaded_libraries() -> set[Path]:
    """The files of the MPI libraries in this process."""
    maps = Path("/proc/self/maps").read_text(errors="replace")
    return set(map(Path, re.findall(r"(/.*/libmpi(?:ch|_abi|_cray|_gnu\w*|_intel\w*|_nvidia\w*)?\.so[.0-9]*)\n", maps)))


def _linked_by(wrapper: Path) -> set[Path]:
    words = subprocess.run([wrapper, "-show"], capture_output=True, text=True, check=False).stdout.split()
    folders = [Path(word[2:].strip('"')) for word in words if word.startswith("-L")]
    return {(folder / f"lib{word[2:]}.so").resolve() for folder in folders for word in words if word.startswith("-l")}


def _print_wrapper() -> None:
    import mpi4py

    mpi4py.rc(initialize=False)
    from mpi4py import MPI  # noqa: F401

    libraries = loaded_libraries()
    folders = [parent / "bin" for library in libraries for parent in library.parents]
    folders += map(Path, os.get_exec_path())
    wrappers = (wrapper for folder in folders for wrapper in sorted(folder.glob("mpicc*")))
    print(next((wrapper for wrapper in wrappers if _linked_by(wrapper) & libraries), ""))


if __name__ == "__main__":
    _print_wrapper()
