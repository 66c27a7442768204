#!/usr/bin/env python3
"""Checks that each given file includes and names only what its folder may. Paths are relative to the checkout."""

import re
import sys
from pathlib import Path

# A folder of src/ includes from itself and from the rows above.
LAYERS = [["support"], ["geometry"], ["tuning"], ["runtime"], ["kernels"], ["backends"], ["plans"]]
LAYERS += [["advisor", "io"], ["api"]]
ROW = {folder: row for row, folders in enumerate(LAYERS) for folder in folders}

# The folders of include/ and src/ that may include a library's headers.
LIBRARIES = {
    r"mpi(-ext)?\.h": {"include", "runtime", "backends", "io", "bindings", "compat"},
    r"nlohmann/.*": {"tuning"},
    r"xsimd/.*": {"kernels"},
    r"cuda.*\.h|nvtx3/.*": {"runtime", "kernels", "backends"},
    r"nvrtc\.h": {"kernels", "backends"},
    r"cufft.*\.h|nccl\.h": {"backends"},
    r"fftw3\.h": {"backends", "compat"},
    r"fftw3-mpi\.h": set(),
    r"hdf5\.h|H5.*\.h": {"io"},
    r"CLI/.*": set(),
    r"fmt/.*": {*ROW, "bindings", "compat"},
}

# In these folders of src/, a room includes only from itself and from the rooms before it.
ROOMS = {"plans": ["problem", "schedule", "choose", "run"], "io": ["hdf5", "storage", "netcdf", "ranks", "transfer"]}

# The planner asks its questions through the two seams, and never asks who answers.
SEAMS = ("backends/fft/engine.hpp", "backends/exchange/transport.hpp", "backends/exchange/workspace_memory.hpp")
NAMES_BEHIND_SEAMS = re.compile(r"cufft|fftw|nccl|p2p|alltoall|\b(Backend|Engine)::(?!automatic)", re.IGNORECASE)

NAMES_OUTSIDE_MPI_ABI = re.compile(r"\bMPI_(Fint\b|\w+_(f2c|c2f)\()")

# Programs that fit or measure the library's own models and kernels.
SEE_INSIDE = ("tests/", "benchmarks/kernels/", "benchmarks/advisor/")

# Self-contained files that the command, the benchmarks, the bindings and src/compat compile too, not to keep a twin.
SHARED = (
    "runtime/host/shared_library.hpp",
    "runtime/mpi/integer_handles.hpp",
    "runtime/mpi/together.hpp",
    "support/atomic_file.hpp",
    "support/fail.hpp",
    "support/names.hpp",
    "support/utf16.hpp",
    "support/wording.hpp",
)

# The Python module has the library inside it, and orders XLA's stream through the library's CUDA runtime.
ORDERS_STREAMS = (Path("src/bindings/python/xla.cpp"), "runtime/gpu/gpu.hpp")


def is_later_room(folder: str, room: str, other: str) -> bool:
    rooms = ROOMS.get(folder, [])
    return room in rooms and other in rooms and rooms.index(room) > rooms.index(other)


def objection(file: Path, header: str) -> str | None:
    folder = file.parts[1] if file.parts[0] == "src" else file.parts[0]
    target = header.partition("/")[0]
    if ".." in Path(header).parts and folder != "tests":
        return "a path with .. hides what is included"
    if header == "fmt/core.h":
        return "in fmt 12.2 only fmt/format.h has fmt::format"
    if (Path("src") / header).is_file() and target != folder:
        if folder in ("tools", "benchmarks", "bindings", "compat") and header in SHARED:
            return None
        if (file, header) == ORDERS_STREAMS:
            return None
        if folder not in ROW:
            return None if str(file).startswith(SEE_INSIDE) else f"{folder} builds on the public API alone"
        if ROW.get(target, len(LAYERS)) >= ROW[folder]:
            return f"{target} is not above {folder}"
    if folder in ("plans", "advisor") and target == "backends" and header not in SEAMS:
        return f"{folder} may see engines and back ends only through their seams"
    if file.parts[0] == "src" and target == folder and is_later_room(folder, header.split("/")[1], file.parts[2]):
        return f"that folder is not above {file.parts[2]}"
    if file.parts[0] in ("include", "src"):
        for pattern, users in LIBRARIES.items():
            if re.fullmatch(pattern, header) and folder not in users:
                return f"{folder} may not use this library"
    return None


def main() -> int:
    findings = [
        f"{file}: includes {header}, but {reason}."
        for file in map(Path, sys.argv[1:])
        for header in re.findall(r'^\s*#\s*include\s*["<](.+?)[">]', file.read_text(encoding="utf-8"), re.MULTILINE)
        if (reason := objection(file, header))
    ]
    findings += [
        f"{file}: names {name[0]}, whose rules belong behind a seam in src/backends."
        for file in map(Path, sys.argv[1:])
        if file.parts[:2] in (("src", "plans"), ("src", "geometry"), ("src", "advisor"))
        and (name := NAMES_BEHIND_SEAMS.search(file.read_text(encoding="utf-8")))
    ]
    findings += [
        f"{file}: names {name[0]}, which MPI 5's ABI lacks. Use runtime/mpi/integer_handles.hpp."
        for file in map(Path, sys.argv[1:])
        if file.parts[0] in ("include", "src", "tools")
        and file.name != "integer_handles.hpp"
        and (name := NAMES_OUTSIDE_MPI_ABI.search(file.read_text(encoding="utf-8")))
    ]
    findings += [
        f"{file}: names fmt::join, which from fmt 11 on needs fmt/ranges.h."
        for file in map(Path, sys.argv[1:])
        if "fmt::join" in (text := file.read_text(encoding="utf-8")) and "<fmt/ranges.h>" not in text
    ]
    for finding in findings:
        print(finding)
    return 1 if findings else 0


if __name__ == "__main__":
    sys.exit(main())
