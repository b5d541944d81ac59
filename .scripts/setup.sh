# shellcheck shell=bash
# The set-up that every `run` script sources. They share one build folder, so nothing is compiled
# twice.
#
#   GMPSCHED_BUILD_DIR  the build folder (default: build, in the repository)
#   GMPSCHED_JOBS       how many compilers run at once (default: Ninja's choice)

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
build_dir=${GMPSCHED_BUILD_DIR:-$root/build}
if [[ $build_dir != /* ]]; then
  build_dir=$PWD/$build_dir
fi
export GMPSCHED_BUILD_DIR=$build_dir

# shellcheck source=.scripts/packages.sh
source "$root/.scripts/packages.sh"
# shellcheck source=.scripts/go.sh
source "$root/.scripts/go.sh"
# shellcheck source=.scripts/promtool.sh
source "$root/.scripts/promtool.sh"

# Runs a command, and shows its output only if it fails.
quietly() {
  local output
  if ! output=$("$@" 2>&1); then
    echo "$output" >&2
    return 1
  fi
}

# configure OPTION...: sets Meson options, and keeps any others that the folder already has.
configure() {
  if [[ -f $build_dir/build.ninja ]]; then
    quietly meson setup --reconfigure "$build_dir" "$root" "$@"
  else
    quietly meson setup "$build_dir" "$root" "$@"
  fi
}

# compile TARGET...: builds these Ninja targets. Progress goes to standard error, which leaves
# standard output to the program that runs next.
compile() {
  ninja -C "$build_dir" ${GMPSCHED_JOBS:+"-j$GMPSCHED_JOBS"} "$@" >&2
}

# Prints the comment that opens the calling script.
usage() {
  sed -n -e '1d' -e '/^#/!q' -e 's/^# \{0,1\}//p' "$0"
}
