#!/bin/sh
# Passes if the program fails with the message in its output.
#
# Usage: reports.sh MESSAGE PROGRAM [ARGUMENT...]
message=$1
shift

if output=$("$@" 2>&1); then
  echo "It succeeded."
  exit 1
fi
printf '%s\n' "$output"
printf '%s\n' "$output" | grep -qF "$message"
