"""Writes the code blocks that a page shows to a file, for a test to run them.

Usage: extract_blocks.py PAGE LANGUAGE OUTPUT [PROGRAM]

If a page has several programs, PROGRAM counts them from 1. Each ends with the block that has its `main`.
"""

import sys
from pathlib import Path

from compile_docs import PROGRAM, blocks_of

page, language, output, *number = sys.argv[1:]
programs = [""]
for block in blocks_of(Path(page), language):
    if block.is_shown:
        programs[-1] += block.code
    if PROGRAM.search(block.code):
        programs.append("")
Path(output).write_text(programs[int(number[0]) - 1] if number else "".join(programs), encoding="utf-8")
