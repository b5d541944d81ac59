#!/bin/sh
# Passes if every header under the folder compiles with nothing before it, and may be included twice.
#
# Usage: headers_alone.sh INCLUDE_FOLDER COMPILER [ARGUMENT...]
folder=$1
shift

count=0
status=0
for header in $(cd "$folder" && find . -name '*.hpp' | sort); do
  count=$((count + 1))
  if ! printf '#include <%s>\n' "$header" "$header" | "$@" -x c++ -; then
    echo "$header does not compile alone."
    status=1
  fi
done
echo "Compiled $count headers."
[ "$count" -gt 0 ] && exit "$status"
