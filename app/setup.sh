# shellcheck shell=bash
# Installing and building, for app/run and tests/run, which source this file.
# Everything goes to standard error, so that the output of goldbar itself stays clean.

top=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

# Debian 12 names. Where there are alternatives the first is installed.
# shellcheck disable=SC2034
build_packages=(
  gcc libc6-dev meson ninja-build pkgconf gettext
  libglib2.0-dev libgtk-4-dev libadwaita-1-dev libgtksourceview-5-dev
  libsqlite3-dev libxxhash-dev libicu-dev libjson-glib-dev
  libprotobuf-c-dev protobuf-c-compiler
  libzstd-dev libarchive-dev zlib1g-dev liblzma-dev libbz2-dev libdeflate-dev
  libdw-dev libelf-dev libiberty-dev libtraceevent-dev libzydis-dev
  'libcurl4-openssl-dev|libcurl4-gnutls-dev'
  adwaita-icon-theme librsvg2-common fonts-dejavu-core
)

is_installed() {
  local name
  for name in ${1//|/ }; do
    dpkg-query -W -f='${db:Status-Status}\n' "$name" 2>/dev/null | grep -qx installed && return 0
  done
  return 1
}

# install_packages PACKAGE...
install_packages() {
  local package missing=() as_root=()

  if ! command -v apt-get >/dev/null || ! command -v dpkg-query >/dev/null; then
    [ -e "$top/build/build.ninja" ] ||
      echo "Goldbar needs this system's equivalents of these Debian packages: ${*%%|*}" >&2
    return 0
  fi

  for package in "$@"; do
    is_installed "$package" || missing+=("${package%%|*}")
  done
  [ ${#missing[@]} -gt 0 ] || return 0

  echo "Installing with apt: ${missing[*]}" >&2
  if [ "$(id -u)" != 0 ]; then
    if ! command -v sudo >/dev/null; then
      echo "That needs root, and there is no sudo. As root, run: apt-get install ${missing[*]}" >&2
      return 1
    fi
    as_root=(sudo)
  fi
  "${as_root[@]}" apt-get update -qq >&2 || echo "The package lists could not be updated." >&2
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2 </dev/null
}

# [targets=...] build FOLDER [MESON OPTION...]: says nothing unless there is work to do.
build() (
  local folder=$1 goals options=${*:2}
  shift
  read -ra goals <<<"${targets:-all}"
  mkdir -p "$folder"
  exec 9>"$folder/.lock" </dev/null
  flock 9

  if [ ! -e "$folder/build.ninja" ]; then
    set -- meson setup "$folder" "$top" "$@"
  elif [ $# -gt 0 ] && [ "$options" != "$(cat "$folder/.options" 2>/dev/null)" ]; then
    set -- meson configure "$folder" "$@"
  else
    set -- true
  fi
  if ! "$@" >"$folder/setup.log" 2>&1; then
    cat "$folder/setup.log" >&2
    return 1
  fi
  [ -z "$options" ] || echo "$options" >"$folder/.options"

  ninja -C "$folder" -n "${goals[@]}" | grep -q 'no work to do' && return 0
  echo "Building Goldbar in $folder" >&2
  if [ -t 2 ]; then
    ninja -C "$folder" "${goals[@]}" >&2
  elif ! ninja -C "$folder" "${goals[@]}" >"$folder/build.log" 2>&1; then
    grep -v '^\[' "$folder/build.log" >&2
    return 1
  fi
)
