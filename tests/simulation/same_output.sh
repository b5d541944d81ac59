#!/bin/sh
# Usage: same_output.sh PROGRAM...
# Passes if each program succeeds, and all print the same.
set -eu
expected=$("$1")
shift
for program in "$@"; do
  actual=$("$program")
  if [ "$actual" != "$expected" ]; then
    printf '%s\n\nbut %s printed\n\n%s\n' "$expected" "$program" "$actual"
    exit 1
  fi
done
