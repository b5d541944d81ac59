#!/bin/sh
# Passes if the compiler fails with few errors, the first of which holds the message.
#
# Usage: fails_with.sh MESSAGE COMPILER [ARGUMENT...]
message=$1
shift

if output=$(LC_ALL=C "$@" 2>&1); then
  echo "It compiled."
  exit 1
fi
printf '%s\n' "$output"

errors=$(printf '%s\n' "$output" | grep 'error:')
if ! printf '%s\n' "$errors" | head -n 1 | grep -qF "$message"; then
  echo "The first error does not say: $message"
  exit 1
fi
if [ "$(printf '%s\n' "$errors" | wc -l)" -gt 3 ]; then
  echo "The message is buried in other errors."
  exit 1
fi
