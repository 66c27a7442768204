#!/usr/bin/env python3
"""Usage: check_links.py FOLDER. Each relative link of the Markdown pages in FOLDER must lead to a file in it."""

import re
import sys
from pathlib import Path
from urllib.parse import unquote, urlsplit

CODE = re.compile(r"(`+).+?\1", re.DOTALL)  # A lambda in C++ looks like a link.
LINK = re.compile(r"""(?:\]\(<?|^ *\[[^^\]]+\]: +<?|\b(?:src|href)=["'])([^\s)>"']+)""", re.MULTILINE)


def relative_links(page: Path) -> list[str]:
    prose = CODE.sub("", page.read_text(encoding="utf-8"))
    addresses = map(urlsplit, LINK.findall(prose))
    return [unquote(address.path) for address in addresses if address.path and not address.scheme]


def main() -> None:
    folder = Path(sys.argv[1]).resolve()
    links = [(page, link) for page in sorted(folder.rglob("*.md")) for link in relative_links(page)]
    if not links:
        sys.exit(f"{folder} has no page with a link.")
    files = set(folder.rglob("*"))
    broken = [
        f"{page.relative_to(folder)} links to {link}, which is missing."
        for page, link in links
        if (page.parent / link).resolve() not in files
    ]
    if broken:
        sys.exit("\n".join(broken))


if __name__ == "__main__":
    main()
