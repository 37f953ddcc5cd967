# shellcheck shell=bash
# What the scripts share: finding the checkout, installing packages, building, starting jobs.

root=$(cd "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")/.." && pwd)

# shellcheck disable=SC2034 # used by the scripts that source this file
build_packages=(g++ make cmake openmpi-bin libopenmpi-dev libboost-dev libboost-mpi-dev
  libboost-context-dev libboost-serialization-dev libmuparser-dev libeigen3-dev libfmt-dev
  nlohmann-json3-dev libsimdjson-dev libcli11-dev libdw-dev libhdf5-dev)
# shellcheck disable=SC2034
site_packages=(doxygen python3-sphinx python3-myst-parser python3-breathe furo)
# shellcheck disable=SC2034
test_packages=(libgtest-dev libgmock-dev librapidcheck-dev iproute2 jq libsimgrid-dev chromium
  pkg-config dpkg-dev file git procps gfortran hdf5-tools mandoc zsh python3 "${site_packages[@]}")

say() { printf '\n== %s\n' "$*"; }

# Prints the comment at the top of the running script, and exits.
show_usage() {
  sed -n '2,/^[^#]/s/^# \?//p' "$0"
  exit 0
}

wrong_usage() {
  echo "$(basename "$0"): $1; --help has the options" >&2
  exit 2
}

# checked OPTION VALUE PATTERN DESCRIPTION: prints the value if it has that form.
checked() {
  [[ $2 =~ ^($3)$ ]] || wrong_usage "$1 needs $4, not '$2'"
  echo "$2"
}

# Installs those of the named Debian packages that are missing, or else lists them and fails.
install_packages() {
  if ! command -v dpkg-query >/dev/null; then
    echo "This is not Debian, so nothing is installed. The build needs the likes of: $*" >&2
    return
  fi
  local package missing=() as_root=()
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
      missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0

  say "Installing ${missing[*]}"
  if ((EUID != 0)); then
    as_root=(sudo)
    [[ -t 0 ]] || as_root+=(--non-interactive)
  fi
  if "${as_root[@]}" true 2>/dev/null; then
    # One unreachable source fails the update, while the others may well suffice.
    "${as_root[@]}" apt-get update -qq || true
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
      apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null && return
  fi
  echo "Cannot install the packages that are needed. As root, run:" >&2
  echo "  apt-get install ${missing[*]}" >&2
  return 1
}

# Prints the folder to build in: the checkout's build/, unless this user cannot write there.
build_directory() {
  local inside=$root/build
  if [[ -w $inside || (! -e $inside && -w $root) ]]; then
    echo "$inside"
  elif [[ -w ${HOME:-} ]]; then
    echo "${XDG_CACHE_HOME:-$HOME/.cache}/bsp/build-$(cksum <<<"$root" | cut -d ' ' -f 1)"
  else
    mktemp -d -t bsp-build-XXXXXX
  fi
}

# configure DIRECTORY CMAKE_OPTION...
configure() {
  cmake -S "$root" -B "$1" "${@:2}" --log-level=WARNING >/dev/null
}

# Each compiler may take 1.5 GB, so small machines get fewer than they have cores.
parallel_jobs() {
  if [[ -n ${CMAKE_BUILD_PARALLEL_LEVEL:-} ]]; then
    echo "$CMAKE_BUILD_PARALLEL_LEVEL"
    return
  fi
  local by_memory
  by_memory=$(awk '/^MemTotal/ { print int($2 / 1500000) }' /proc/meminfo)
  echo $((by_memory < 1 ? 1 : by_memory < $(nproc) ? by_memory : $(nproc)))
}

# build_quietly DIRECTORY TARGET...: prints a dot for each step.
build_quietly() {
  cmake --build "$1" --parallel "$(parallel_jobs)" --target "${@:2}" |
    awk '/^\[.*(Building|Linking)/ { printf "."; fflush(); dots = 1 } /FAILED|error/ { print }
         END { if (dots) print " done" }'
}

# launch RANKS PROGRAM ARGUMENT...
launch() {
  # Open MPI 5 refuses --quiet, and ignores the setting behind it.
  OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_orte_execute_quiet=1 \
    mpirun --oversubscribe -np "$@"
}
