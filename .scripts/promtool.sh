# shellcheck shell=bash
# Finds promtool, which checks the metrics. Debian 12 has it only in the package of the Prometheus
# server, and installing that would start the server. So the one file is unpacked instead.

# fetch_promtool FOLDER: unless it is on the PATH, puts promtool in FOLDER.
fetch_promtool() {
  local folder=$1
  if has_command promtool >/dev/null || [[ -x $folder/promtool ]]; then
    return 0
  fi
  mkdir -p "$folder"
  if ! unpack_promtool "$folder" && ! { quietly apt-get update && unpack_promtool "$folder"; }; then
    echo "Put promtool on the PATH to have the metrics checked." >&2
  fi
}

unpack_promtool() (
  cd "$1" || return 1
  for package in promtool prometheus; do
    if apt-get download "$package" >/dev/null 2>&1; then
      dpkg-deb --fsys-tarfile "$package"_*.deb | tar -x --strip-components=3 ./usr/bin/promtool
      rm "$package"_*.deb
      break
    fi
  done
  [[ -x promtool ]]
)
