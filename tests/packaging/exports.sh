#!/usr/bin/env bash
# Usage: exports.sh LIBDTFFT.SO
# The library has a versioned soname, and exports the calls of dtfft.h, the public C++ API, and nothing else.
set -euo pipefail
header=$(dirname "$0")/../../include/dtfft/dtfft.h
symbols=$(nm --dynamic --defined-only --demangle "$1" | cut -d' ' -f3-)

readelf --dynamic "$1" | grep -E 'soname: \[libdtfft\.so\.[0-9]+\]'
calls=$(grep -ohP '^(DTFFT_API|static inline) [^(]*\b\Kdtfft_\w+(?=\()' "$header" | grep -vx dtfft_compiled_sizes | sort -u)
diff <(echo "$calls") <(grep '^dtfft_' <<<"$symbols" | sort)
grep -qx 'typeinfo for dtfft::Error' <<<"$symbols"
if grep -vP '^dtfft_|^(typeinfo for |typeinfo name for |vtable for )?dtfft::(?!.*(detail::(?!abi::)|State::))' <<<"$symbols"; then
  echo "These symbols are exported, but are not public."
  exit 1
fi

# Structures that may grow are passed as Refs. Nor may the library's inline code for them stand in for a program's.
growable=$(grep -ohP '^DTFFT_FIELDS\(\K\w+' "$(dirname "$header")"/*.hpp | paste -sd'|')
if grep -P "dtfft::(hdf5::)?($growable)\b" <<<"$symbols" || nm --dynamic --defined-only "$1" | grep ' W '; then
  echo "These symbols depend on the layout of a structure that may grow."
  exit 1
fi
