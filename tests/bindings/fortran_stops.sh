#!/usr/bin/env bash
# Usage: fortran_stops.sh MPIRUN FORTRAN_TEST
# Without `stat`, an error on one rank ends the whole job with its message.
if output=$("$1" 2 "$2" stop 2>&1); then
  echo "The program went on: $output"
  exit 1
fi
echo "$output"
grep -q "dtfft: rank 0: the input has 1 elements, but the plan needs" <<<"$output"
