#!/usr/bin/env bash
# Usage: scripts/docs.sh
# Builds the manual and the reference as one site, in build-docs/html. A link that leads nowhere is an error.
set -euo pipefail
source "$(dirname "$0")/setup.sh"
cd "$root"

install_packages doxygen
install_python
mkdir -p build-docs

printf '%s\n' '@INCLUDE = docs/Doxyfile' 'INPUT = include/dtfft' 'FILE_PATTERNS = *.hpp' 'XML_OUTPUT = cpp' | doxygen -
printf '%s\n' '@INCLUDE = docs/Doxyfile' 'INPUT = include/dtfft/dtfft.h' 'XML_OUTPUT = c' | doxygen -
"$venv/bin/python" -B -m sphinx --quiet --fail-on-warning --fresh-env --conf-dir docs . build-docs/html
echo "The site is at build-docs/html/docs/index.html"
