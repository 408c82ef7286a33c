# shellcheck shell=bash
# For ./dev: the system packages that each command needs, and installing those that are missing.

say() {
  printf '== %s\n' "$*" >&2
}

die() {
  printf 'dev: %s\n' "$*" >&2
  exit 1
}

have() {
  command -v "$1" >/dev/null
}

as_root() {
  if ((EUID == 0)); then
    "$@"
  elif have sudo; then
    sudo "$@"
  else
    die "packages are missing, and there is no sudo. As root, run: $*"
  fi
}

update_apt_once() {
  if [[ -z ${apt_updated:-} ]]; then
    as_root apt-get update -qq >&2 || say "apt-get update failed; trying the lists that are here"
    apt_updated=1
  fi
}

# Debian 12's default Clang, 14, cannot compile libstdc++'s ranges.
choose_clang() {
  clang_suffix=
  if have clang++-19; then
    clang_suffix=-19
  elif have apt-get; then
    apt-cache show clang-19 &>/dev/null || have clang++ || update_apt_once
    if apt-cache show clang-19 &>/dev/null; then
      clang_suffix=-19
    fi
  fi
}

# The first that leaves the standard library's headers unchecked, where most of the time would go.
tidy_suffix=${COLSTASH_TIDY_SUFFIX--22}

packages_for() {
  case $1 in
    library) echo g++ cmake ninja-build ccache liblz4-dev libxxhash-dev libhwy-dev ;;
    programs)
      echo libcli11-dev libfmt-dev nlohmann-json3-dev libcereal-dev libmimalloc-dev libjemalloc-dev
      ;;
    tests) echo libgtest-dev libgmock-dev libbenchmark-dev pkg-config ;;
    clang) echo "clang$clang_suffix" "libclang-rt$clang_suffix-dev" "llvm$clang_suffix" ;;
    python) echo python3-dev python3-venv ;;
    spark) echo default-jdk-headless maven ;;
    installs) echo git pkg-config ;;
    arm) echo qemu-user ;;
    debian) echo debootstrap ;;
    lint) echo "clang-format$clang_suffix" "clang-tidy$tidy_suffix" shellcheck ;;
  esac
}

# need GROUP... installs the missing packages of each group or, without apt, lists them all.
need() {
  local group package listed packages=() missing=()
  for group; do
    if [[ $group == clang ]]; then
      choose_clang
    fi
    read -ra listed <<<"$(packages_for "$group")"
    packages+=("${listed[@]}")
  done
  if ! have apt-get || ! have dpkg-query; then
    say "this needs your system's equivalents of these Debian packages: ${packages[*]}"
    (have cmake && have ninja) || die "install them, then run this again"
    return
  fi
  for package in "${packages[@]}"; do
    if [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) != installed* ]]; then
      missing+=("$package")
    fi
  done
  if ((${#missing[@]} > 0)); then
    say "installing ${missing[*]}"
    update_apt_once
    as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends \
      "${missing[@]}" >&2
  fi
}

# conda_env NAME PACKAGE... makes build/conda/NAME from conda-forge, unless it already has just
# those packages. Its programs are in bin/ there. Options of micromamba may be among the packages.
conda_env() {
  local prefix=${root:?}/build/conda/$1
  if [[ -f $prefix/.packages && $(<"$prefix/.packages") == "${*:2}" ]]; then
    return
  fi
  have micromamba ||
    die "this needs micromamba on the PATH, to install from conda-forge: ${*:2}." \
      "The Mamba project's manual says how to install it"
  say "installing ${*:2} from conda-forge"
  rm -rf "$prefix"
  micromamba create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge \
    "${@:2}" >&2 || die "micromamba could not install ${*:2}"
  echo "${*:2}" >"$prefix/.packages"
}
