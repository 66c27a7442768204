"""Compiles the code blocks of the README and the docs.

Usage: compile_docs.py ROOT LANGUAGE COMPILER [FLAGS...], where LANGUAGE is cpp, c, fortran or cuda.

A block is a run of statements. The blocks of a page share one function, each in a scope inside the one before, so a
block sees the names of earlier ones and may declare them again. `comm` is an MPI communicator. A whole program, a
cuda block, and a block opened with "```cpp file" or "```c file" stand at file scope. A comment on a line of its own,
such as <!-- cpp: double dt = 0.1; -->, is a block that readers do not see.
"""

import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

CPP_HEADERS = ["cmath", "complex", "cstdio", "dtfft/dtfft.hpp", "iostream", "vector"]
HEADERS = {
    "c": ["dtfft/dtfft.h", "stdio.h", "stdlib.h"],
    "cpp": CPP_HEADERS,
    "cuda": ["cuda/std/complex", "cuda_runtime.h", *CPP_HEADERS],
}
SUFFIXES = {"c": "c", "cpp": "cpp", "cuda": "cu", "fortran": "F90"}
INCLUDE = re.compile(r"^[ \t]*#include.*$", re.MULTILINE)
PROGRAM = re.compile(r"\bint main\(|^\s*program\b", re.MULTILINE)


@dataclass
class Block:
    code: str  # It starts with a #line, so that errors name the page.
    at_file_scope: bool
    is_shown: bool


def blocks_of(page: Path, language: str) -> list[Block]:
    text = page.read_text(encoding="utf-8")
    pattern = rf"^ *```{language}( file)? *\n(.*?)^ *```|^ *<!-- {language}:(.*?)-->"
    blocks = []
    for match in re.finditer(pattern, text, re.MULTILINE | re.DOTALL):
        group = 2 if match[3] is None else 3
        line = text.count("\n", 0, match.start(group)) + 1
        whole = bool(match[1] or PROGRAM.search(match[group])) or language == "cuda"
        blocks.append(Block(f'#line {line} "{page}"\n{match[group]}\n', whole, group == 2))
    return blocks


def c_family_page(number: int, blocks: list[Block]) -> str:
    outside = [block.code for block in blocks if block.at_file_scope]
    inside = ["{\n" + block.code for block in blocks if not block.at_file_scope]
    programs = "".join(re.sub(r"\bint main\(", f"int main{n}(", code) for n, code in enumerate(outside))
    return f"{programs}void page{number}(MPI_Comm comm) {{\n{''.join(inside)}{'}' * len(inside)}}}\n"


def fortran_sources(blocks: list[Block]) -> Iterator[str]:
    yield from (block.code for block in blocks if block.at_file_scope)
    inside = "".join("block\n" + block.code for block in blocks if not block.at_file_scope)
    ends = "end block\n" * sum(not block.at_file_scope for block in blocks)
    yield f"subroutine page(comm)\nuse dtfft\nuse mpi_f08\nimplicit none\ntype(MPI_Comm) :: comm\n{inside}{ends}end\n"


def sources(language: str, pages: list[list[Block]]) -> Iterator[str]:
    if language == "fortran":
        for blocks in pages:
            yield from fortran_sources(blocks)
        return
    bodies = [c_family_page(number, blocks) for number, blocks in enumerate(pages)]
    if language != "c" and bodies:  # One file for all pages, since the headers take most of the time.
        bodies = ["".join(f"namespace page{number} {{\n{body}}}\n" for number, body in enumerate(bodies))]
    for body in bodies:
        includes = [f"#include <{header}>" for header in HEADERS[language]] + INCLUDE.findall(body)
        yield "\n".join([*includes, INCLUDE.sub("", body)])


def main() -> int:
    root, language, *compiler = sys.argv[1:]
    files = sorted([*Path(root).glob("*.md"), *Path(root).glob("docs/*.md")])
    pages = [blocks for file in files if (blocks := blocks_of(file.resolve(), language))]
    failures = 0
    with tempfile.TemporaryDirectory() as folder:
        for source in sources(language, pages):
            file = Path(folder, f"docs.{SUFFIXES[language]}")
            file.write_text(source, encoding="utf-8")
            failures += subprocess.run([*compiler, file], cwd=folder, check=False).returncode != 0
    print(f"{sum(map(len, pages))} {language} blocks on {len(pages)} pages")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
