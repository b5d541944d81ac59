#!/usr/bin/env bash
# Builds and runs a program outside the checkout, getting the library in one of the documented ways.
#
# Usage: consume.sh WAY ROOT VERSION COMPILER...
# WAY is the end of a function's name below, such as cmake.
set -euo pipefail
way=$1 root=$2 version=$3
shift 3
compiler=("$@")
export CXX="$*"

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cp -R "$root/tests/packaging/consumer" "$scratch"
cd "$scratch/consumer"
set -x

# What is in the work tree now, which need not be committed, or even be a repository.
copy_source() {
  mkdir "$scratch/source"
  cp -R "$root"/{.packaging,include,meson.build,meson_options.txt} "$scratch/source"
}

commit_source() {
  copy_source
  git -C "$scratch/source" init --quiet
  git -C "$scratch/source" add .
  git -C "$scratch/source" -c user.name=test -c user.email=test@example.invalid \
    -c commit.gpgsign=false commit --quiet --message 'Add the library'
}

configure_library() {
  meson setup "$scratch/library" "$scratch/source" --prefix "$scratch/prefix" \
    -Dtests=disabled -Dexamples=disabled -Dbenchmarks=disabled "$@"
}

# Installs, and then removes the source so that nothing can lean on it.
install_library() {
  copy_source
  configure_library "$@"
  meson install -C "$scratch/library" --quiet
  rm -r "$scratch/library" "$scratch/source"
}

# A program runs without stack probes too, so only its command shows that they were asked for.
expect_stack_probes() {
  if "${compiler[@]}" -Werror -fstack-clash-protection -fsyntax-only -x c++ /dev/null; then
    grep -q -e -fstack-clash-protection "$@"
  fi
}

build_with_subproject() {
  meson setup build --force-fallback-for gmpsched
  ninja -C build
  expect_stack_probes build/compile_commands.json
  # A program's own installation must not gain the library's files.
  [[ $(meson introspect build --installed) == '{}' ]]
}

by_pkg_config() {
  local flags
  install_library
  test -f "$scratch/prefix/include/gmpsched/gdb/gmpsched-gdb.py"
  export PKG_CONFIG_PATH=$scratch/prefix/share/pkgconfig
  [[ $(pkg-config --modversion gmpsched) == "$version" ]]
  read -r -a flags < <(pkg-config --cflags --libs gmpsched)
  expect_stack_probes <<<"${flags[*]}"
  mkdir build
  "${compiler[@]}" -std=c++20 app.cpp "${flags[@]}" -o build/app
}

by_cmake() {
  install_library -Dincludedir=include/deeper
  mv "$scratch/prefix" "$scratch/moved prefix"
  cmake -S . -B build -G Ninja -DCMAKE_PREFIX_PATH="$scratch/moved prefix" -DVERSION="$version" \
    -DCMAKE_EXPORT_COMPILE_COMMANDS=ON
  cmake --build build
  expect_stack_probes build/compile_commands.json
}

by_git_wrap() {
  commit_source
  mkdir subprojects
  cat >subprojects/gmpsched.wrap <<END
[wrap-git]
url = file://$scratch/source
revision = HEAD

[provide]
dependency_names = gmpsched
END
  build_with_subproject
}

by_archive() {
  commit_source
  configure_library
  meson dist -C "$scratch/library" --no-tests --formats gztar
  mkdir -p subprojects/gmpsched
  tar -x -f "$scratch/library/meson-dist/gmpsched-$version.tar.gz" -C subprojects/gmpsched \
    --strip-components 1
  rm -rf "$scratch/library" "$scratch/source"
  build_with_subproject
}

by_include_path() {
  cp -R "$root/include" .
  mkdir build
  "${compiler[@]}" -std=c++20 -pthread -fstack-clash-protection -Iinclude app.cpp -o build/app
}

"by_$way"
printed=$(build/app)
[[ $printed == "$version" ]]
