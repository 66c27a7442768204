#!/usr/bin/env bash
# Usage: prints_what_the_page_shows.sh PAGE COMMAND...
# Passes if the command succeeds, and the page has each line that it prints.
set -euo pipefail

page=$1
shift
output=$("$@")
[[ -n $output ]] || { echo "The program printed nothing."; exit 1; }
while IFS= read -r line; do
  grep -qFx -- "$line" "$page" || { echo "$page does not show this line: $line"; exit 1; }
done <<<"$output"
