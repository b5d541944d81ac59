# shellcheck shell=bash
# Finds the Go toolchain that the benchmarks compare against.

# The workloads range over integers and rely on a fresh loop variable in each iteration.
oldest_go_minor=22

has_recent_go() {
  local version
  version=$(go version 2>/dev/null) || return 1
  [[ $version =~ go1\.([0-9]+) ]] && ((BASH_REMATCH[1] >= oldest_go_minor))
}

# find_go FOLDER: puts a recent `go` on the PATH, installing one in FOLDER if there is none.
find_go() {
  local folder=$1
  export CGO_ENABLED=0 GOTOOLCHAIN=local
  if has_recent_go; then
    return 0
  fi

  if [[ ! -x $folder/bin/go ]]; then
    if ! has_command micromamba >/dev/null; then
      echo "Put Go 1.$oldest_go_minor or later on the PATH, or micromamba to install it." >&2
      return 1
    fi
    echo "Installing Go (go-nocgo from conda-forge) in $folder" >&2
    quietly micromamba create --yes --prefix "$folder" --channel conda-forge go-nocgo || return 1
  fi
  PATH=$folder/bin:$PATH
  has_recent_go
}
