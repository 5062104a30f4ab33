# Shared by scripts/run, scripts/test and .ci/run. Everything here writes to standard error.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
build=${JETSPAN_BUILD_DIR:-$root/build}
# A compiler launcher for CMake. Without these settings ccache passes over what uses a precompiled header.
ccache='env;CCACHE_SLOPPINESS=pch_defines,time_macros;ccache'

# Prints those of the Debian packages that are not installed.
missing_packages() {
  local package
  for package in "$@"; do
    [[ $(dpkg-query --show --showformat='${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || echo "$package"
  done
}

can_install() { [[ $EUID -eq 0 ]] && command -v apt-get >/dev/null; }

install_packages() {
  local missing
  mapfile -t missing < <(missing_packages "$@")
  ((${#missing[@]})) || return 0
  if ! can_install; then
    echo "Some packages are missing. On Debian or Ubuntu: sudo apt-get install ${missing[*]}" >&2
    return 1
  fi
  echo "Installing ${missing[*]}" >&2
  apt-get update -qq >&2 && DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "${missing[@]}" >&2
}

libraries=(libeigen3-dev libfmt-dev libtomlplusplus-dev nlohmann-json3-dev libcli11-dev libstb-dev libpugixml-dev doctest-dev)

# As root this installs what is missing. Otherwise the tools must be there, and CMake fetches the libraries.
install_build_tools() {
  local tools=()
  command -v "${CXX:-c++}" >/dev/null || tools+=(g++)
  command -v cmake >/dev/null || tools+=(cmake)
  command -v ninja >/dev/null || command -v make >/dev/null || tools+=(ninja-build)
  if can_install || ((${#tools[@]})); then
    install_packages "${tools[@]}" "${libraries[@]}"
  fi
}

# Configures the build folder, unless that is done and there are no settings to pass to CMake.
configure() {
  local first=() log
  if [[ -f $build/build.ninja || -f $build/Makefile ]]; then
    (($#)) || return 0
  else
    install_build_tools || return
    echo "Configuring in $build" >&2
    if command -v ninja >/dev/null && [[ ! -f $build/CMakeCache.txt ]]; then first+=(-G Ninja); fi
    if command -v ccache >/dev/null; then first+=(-DCMAKE_{CXX,CUDA}_COMPILER_LAUNCHER="$ccache"); fi
  fi
  if ! log=$(cmake -S "$root" -B "$build" "${first[@]}" "$@" 2>&1); then
    echo "$log" >&2
    echo "Configuring failed. jetspan needs CMake 3.25, a C++20 compiler with OpenMP, and either git and the" \
      "network or these packages: sudo apt-get install ${libraries[*]}" >&2
    return 1
  fi
}

job_count() { echo "${CMAKE_BUILD_PARALLEL_LEVEL:-$(getconf _NPROCESSORS_ONLN)}"; }
