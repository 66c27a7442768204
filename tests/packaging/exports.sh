#!/usr/bin/env bash
# Usage: exports.sh LIBDTFFT.SO
# The library has a versioned soname, and exports the calls of dtfft.h, the public C++ API, and nothing else.
set -euo pipefail
header=$(dirname "$0")/../../include/dtfft/dtfft.h
symbols=$(nm --dynamic --defined-only --demangle "$1" | cut -d' ' -f3-)

readelf --dynamic "$1" | grep -E 'soname: \[libdtfft\.so\.[0-9]+\.[0-9]+\]'
calls=$(grep -ohP '^DTFFT_API [^(]*\b\Kdtfft_\w+(?=\()' "$header" | sort)
diff <(echo "$calls") <(grep '^dtfft_' <<<"$symbols" | sort)
grep -qx 'typeinfo for dtfft::Error' <<<"$symbols"
if grep -vP '^dtfft_|^(typeinfo for |typeinfo name for |vtable for )?dtfft::(?!.*(detail::|State::))' <<<"$symbols"; then
  echo "These symbols are exported, but are not public."
  exit 1
fi
