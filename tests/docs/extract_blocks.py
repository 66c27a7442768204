"""Usage: extract_blocks.py PAGE LANGUAGE OUTPUT. Writes a page's code blocks to a file, for a test to run them."""

import sys
from pathlib import Path

from compile_docs import blocks_of

page, language, output = sys.argv[1:]
Path(output).write_text("".join(block.code for block in blocks_of(Path(page), language)), encoding="utf-8")
