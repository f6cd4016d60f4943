# shellcheck shell=bash
# Fetches Debian's packages of any suite into a cache. It uses this machine's mirror with package
# lists of its own, and installs nothing, so apt's state stays as it is.

debian_mirror() {
  # shellcheck disable=SC2016  # apt expands it.
  apt-get indextargets --no-release-info --format '$(REPO_URI)' | grep -v security | sed -n 1p
}

# add_suite SUITE ARCHITECTURE keeps its lists in a folder of the suite's name.
add_suite() {
  local key=/usr/share/keyrings/debian-archive-keyring.gpg
  mkdir -p "$1"/{lists,archives}/partial
  echo "$2" >"$1/architecture"
  echo "deb [arch=$2 signed-by=$key] $(debian_mirror) $1 main" >"$1/list"
  in_suite "$1" apt-get -qq update
}

# in_suite SUITE PROGRAM ARGUMENTS... runs an apt program, as if no package were installed.
in_suite() {
  local state=$PWD/$1 architecture
  architecture=$(<"$state/architecture")
  "$2" -oDir::Etc::SourceList="$state/list" -oDir::Etc::SourceParts=- -oDir::State="$state" \
    -oDir::State::status=/dev/null -oDir::Cache="$state" -oAPT::Sandbox::User=root \
    -oAPT::Architecture="$architecture" -oAPT::Architectures="$architecture" \
    -oAcquire::Languages=none -oAcquire::Retries=3 -oDebug::NoLocking=1 "${@:3}"
}

# download_kernel SUITE FLAVOUR ARCHITECTURE leaves the packages of its newest kernel here.
download_kernel() {
  local image parts
  add_suite "$1" "$3" || return
  image=$(in_suite "$1" apt-cache depends "linux-image-$2" | awk '/Depends: linux-image/ {print $2}')
  [ -n "$image" ] || return
  # Recent kernels are split over several packages.
  mapfile -t parts < <(in_suite "$1" apt-cache depends "$image" |
    awk '/Depends: linux-(base|binary|modules)-[0-9]/ {print $2}')
  in_suite "$1" apt-get -qq download "$image" "${parts[@]}"
}

# print_cached NAME DESCRIPTION prints the cache's folder of that name. The first time, it calls the
# script's `download` and `unpack`, which leave the content in result/. It exits with 77 if
# `download` fails; that has to check each of its steps, because `set -e` is off in it.
print_cached() {
  local cache=${XDG_CACHE_HOME:-$HOME/.cache}/readlat/guest
  mkdir -p "$cache"
  exec 9>"$cache/$1.lock"
  flock 9
  if [ ! -d "$cache/$1" ]; then
    work=$(mktemp -d "$cache/work.XXXXXX")
    trap 'rm -rf "$work"' EXIT
    cd "$work" || exit
    mkdir result
    if ! download >&2; then
      echo "cannot download $2" >&2
      exit 77
    fi
    unpack >&2
    mv result "$cache/$1"
  fi
  echo "$cache/$1"
}
