# shellcheck shell=bash disable=SC2154 # lib.sh sets root
# What scripts/validate and scripts/validate-mpi share.

# read_validation_options "PART..." ARGUMENT...: sets rounds, only and parts.
read_validation_options() {
  local known=$1
  shift
  rounds=3 only='' parts=()
  while (($# > 0)); do
    # shellcheck disable=SC2034 # used by the scripts that source this file
    case $1 in
      -h | --help) show_usage ;;
      --rounds) rounds=$(checked "$1" "${2:-}" '[1-9][0-9]?' "a number from 1 to 99") ;;
      --only) only=$(checked "$1" "${2:-}" '.+' "some text") ;;
      *) if [[ " $known " == *" $1 "* ]]; then parts+=("$1"); else wrong_usage "unknown argument $1"; fi ;;
    esac
    if [[ $1 == --* ]]; then shift 2; else shift; fi
  done
  ((${#parts[@]} > 0)) || read -ra parts <<<"$known"
}

enter_work_folder() {
  export BUILD_DIRECTORY PATH=$BUILD_DIRECTORY/bin:$PATH
  work=$(mktemp -d -t bsp-validate-XXXXXX)
  trap 'rm -rf "$work"' EXIT
  cd "$work" || exit
}

run_validation_parts() {
  local part
  for part in "${parts[@]}"; do
    : >notes
    "$part"
    echo
  done
}

# quietly COMMAND...: shows its output only if it fails.
quietly() {
  "$@" >output 2>&1 </dev/null || { cat output >&2 && return 1; }
}

# on NETWORK COMMAND...: on two ranks.
on() {
  case $1 in
    "shared memory") launch 2 "${@:2}" ;;
    TCP) "$root/scripts/testbed" -- "${@:2}" ;;
    *) "$root/scripts/testbed" --rate "${1#TCP }" -- "${@:2}" ;;
  esac
}

# Prints the lines of standard input that --only asks for.
wanted() { grep -F -- "$only" || true; }

# note CASE SETTING KIND: keeps the JSON on standard input for the table.
note() {
  jq -c --arg case "$1" --arg setting "$2" --arg kind "$3" 'del(.labels) + {$case, $setting, $kind}' >>notes
}

# judge CASE SETTING: notes what the run that wrote run.jsonl measured.
judge() { bsp show run.jsonl --json | note "$1" "$2" measured; }

table() {
  jq -rs -L "$root/scripts" "include \"accuracy\"; $1" notes
  rm notes
}
