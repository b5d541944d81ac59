# shellcheck shell=bash
# What each part of the project needs, and the step that installs whatever of it is missing.
# Each line names a Debian package, then a probe, so that a copy from elsewhere counts too.

packages_for_building() {
  need g++ has_compiler
  need meson has_command meson
  need ninja-build has_command ninja
}

packages_for_examples() {
  packages_for_building
}

packages_for_gateway() {
  packages_for_examples
  need libboost-dev has_header boost/beast/version.hpp
}

packages_for_tls() {
  packages_for_examples
  need pkg-config has_command pkg-config
  need libssl-dev has_library openssl
}

packages_for_gateway_load() {
  packages_for_gateway
  need python3 has_command python3
  need wrk has_command wrk
}

packages_for_tests() {
  packages_for_gateway # every example is also a test
  packages_for_tls
  need python3 has_command python3
  need pkg-config has_command pkg-config
  need cmake has_command cmake
  need git has_command git
  need catch2 has_library catch2
  need nlohmann-json3-dev has_library nlohmann_json
  need gdb has_command gdb
  need relacy-dev has_header relacy/relacy.hpp
}

# Without it the replay page's test is left out, which spares tests/run a large download.
packages_for_browser() {
  need chromium has_command chromium
}

packages_for_benchmarks() {
  packages_for_building
  need pkg-config has_command pkg-config
  need libbenchmark-dev has_library benchmark
  need python3 has_command python3
}

packages_for_study() {
  packages_for_building
  need python3-matplotlib python_with matplotlib
}

packages_for_peers() {
  packages_for_benchmarks
  need libboost-fiber-dev has_boost_library fiber
  need libtbb-dev has_library tbb
}

packages_for_lint() {
  need git has_command git
  need clang-format-19 has_command clang-format-19
  need clang-tidy-19 has_command clang-tidy-19
  need shellcheck has_command shellcheck
  need mypy has_command mypy
  need python3-typeshed mypy --cache-dir /dev/null -c 'import gdb'
  need flake8 has_command flake8
}

has_command() {
  command -v "$1"
}

has_compiler() {
  # Unquoted, because CXX may hold a launcher or flags, as in "ccache g++".
  ${CXX:-c++} --version
}

has_library() {
  pkg-config --exists "$1"
}

# For a library that pkg-config does not know.
has_header() {
  echo "#include <$1>" | ${CXX:-c++} -E -x c++ -
}

# Prints a Python that has this module. Debian's modules serve only Debian's own Python, which may
# not be first on the PATH.
python_with() {
  local python
  for python in python3 /usr/bin/python3; do
    if "$python" -c "import $1" 2>/dev/null; then
      echo "$python"
      return 0
    fi
  done
  return 1
}

has_boost_library() {
  echo 'int main() {}' | ${CXX:-c++} -x c++ - -o /dev/null "-lboost_$1"
}

# need PACKAGE PROBE...: adds PACKAGE to the caller's `missing` list unless PROBE succeeds.
need() {
  local package=$1
  shift
  if ! "$@" >/dev/null 2>&1 && [[ " ${missing[*]-} " != *" $package "* ]]; then
    missing+=("$package")
  fi
}

# install_packages PART...: PART is the end of a name above, such as tests.
install_packages() {
  local missing=() part
  for part in "$@"; do
    "packages_for_$part"
  done
  if ((${#missing[@]} == 0)); then
    return 0
  fi

  if ! has_command apt-get >/dev/null; then
    echo "Install your system's equivalent of these Debian packages: ${missing[*]}" >&2
    return 1
  fi
  if ((EUID != 0)); then
    echo "Some packages are missing, and installing them needs root:" >&2
    echo "  sudo apt-get install ${missing[*]}" >&2
    return 1
  fi

  echo "Installing missing packages: ${missing[*]}" >&2
  # One unreachable source fails the update, though the others may have all that we need.
  quietly apt-get update || true
  DEBIAN_FRONTEND=noninteractive quietly apt-get install -y --no-install-recommends "${missing[@]}"
}
