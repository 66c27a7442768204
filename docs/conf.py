"""Sphinx's settings. scripts/docs.sh builds the site, with the top of the checkout as its source."""

import re
import sys
from pathlib import Path

root = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(root / "src/bindings/python"))

project = "dtfft"
release = re.findall(r"\n  VERSION (\S+)", (root / "CMakeLists.txt").read_text())[0]
copyright = "the dtfft authors"
html_theme = "furo"
html_title = f"dtfft {release}"

extensions = ["myst_parser", "breathe", "sphinx.ext.autodoc"]
root_doc = "docs/index"
include_patterns = ["*.md", "docs/**"]
myst_heading_anchors = 3
default_role = "literal"

breathe_projects = {name: str(root / "build-docs" / name) for name in ("cpp", "c")}
breathe_default_project = "cpp"
breathe_domain_by_extension = {"h": "c"}

autodoc_mock_imports = ["pydtfft._core", "pydtfft._load", "pydtfft.jax._primitive", "mpi4py", "jax", "torch"]
autodoc_default_options = {"members": True, "undoc-members": True}
autodoc_member_order = "bysource"
