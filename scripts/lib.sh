# shellcheck shell=bash
# What the scripts share. Sourcing it moves to the checkout's root. Every set-up step does nothing
# when its result is already there, and keeps that result under build/.

set -euo pipefail
shopt -s inherit_errexit
cd "$(dirname "${BASH_SOURCE[0]}")/.."

step() {
    printf '\n==> %s\n' "$*" >&2
}

die() {
    printf '%s: %s\n' "$0" "$*" >&2
    exit 1
}

# check NAME COMMAND...: runs the command, and leaves a failure for finish_checks to report.
failed_checks=
check() {
    step "$1"
    "${@:2}" || failed_checks+="${failed_checks:+, }$1"
}

finish_checks() {
    [[ -z $failed_checks ]] || die "failed: $failed_checks"
    step "$0: all passed"
}

# need_packages PACKAGE...: installs the Debian or Ubuntu packages that are missing.
need_packages() {
    command -v dpkg-query >/dev/null ||
        die "this is not Debian or Ubuntu; install the equivalents of these, and use CMake: $*"
    local package missing=() as_root=()
    for package; do
        [[ $(dpkg-query -W -f '${db:Status-Status} ' "$package" 2>/dev/null) =~ (^| )installed ]] ||
            missing+=("$package")
    done
    ((${#missing[@]})) || return 0

    step "Installing ${missing[*]}"
    if ((EUID != 0)); then
        as_root=(sudo)
        if ! command -v sudo >/dev/null || ! sudo true; then
            die "packages are missing; as root, run: apt-get update && apt-get install ${missing[*]}"
        fi
    fi
    "${as_root[@]}" apt-get -qq update
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get -qq -y --no-install-recommends install "${missing[@]}" >/dev/null
}

# build_tree NAME [CMAKE_OPTION...]: builds everything in build/NAME.
build_tree() {
    local tree=build/$1
    shift
    need_packages gcc libc6-dev cmake ninja-build pkg-config libcsv-dev \
        libcurl4-openssl-dev libevent-dev libglib2.0-dev libjansson-dev libpcre2-dev \
        libseccomp-dev libsqlite3-dev libssl-dev libyaml-dev
    cmake -S . -B "$tree" -G Ninja --log-level=WARNING "$@" >/dev/null
    cmake --build "$tree"
}

# need_paddock: sets PADDOCK_BIN to an absolute path, and builds the program unless it was given.
need_paddock() {
    [[ -n ${PADDOCK_BIN:-} ]] || scripts/build
    PADDOCK_BIN=$(realpath -e "${PADDOCK_BIN:-build/paddock}")
}

# need_venv NAME REQUIREMENTS: makes build/venv/NAME. It is based on the distribution's Python,
# since other users cannot run one that is under a home folder.
need_venv() {
    local venv=build/venv/$1 requirements=$2
    cmp -s "$requirements" "$venv/installed.txt" && return
    need_packages python3 python3-venv
    step "Installing $requirements"
    /usr/bin/python3 -m venv --clear "$venv"
    "$venv/bin/pip" install --quiet --no-deps --requirement "$requirements"
    cp "$requirements" "$venv/installed.txt"
}

# need_node_project FOLDER [COPY]: copies an npm project's files to COPY (build/node/FOLDER),
# installs its packages there, and runs its `build` script if it has one.
need_node_project() {
    local source=$1 copy=${2:-build/node/$1}
    command -v npm >/dev/null || need_packages nodejs npm
    (($(node --print 'parseInt(process.versions.node)') >= 20)) ||
        die "$source needs Node.js 20 or later on the PATH, not $(node --version)"
    mkdir -p "$copy"
    find "$copy" -maxdepth 1 -type f -delete
    find "$source" -maxdepth 1 -type f -exec cp -t "$copy" {} +
    if ! cmp -s "$copy/package-lock.json" "$copy/node_modules/installed.json"; then
        step "Installing $source/package-lock.json"
        npm --prefix "$copy" ci --ignore-scripts --no-audit --no-fund --loglevel=error
        cp "$copy/package-lock.json" "$copy/node_modules/installed.json"
    fi
    npm --prefix "$copy" run --silent --if-present build
}

need_test_tools() {
    need_venv test scripts/requirements.txt
}

# The MCP SDKs that the example agents use.
need_sdks() {
    need_venv mcp-1 examples/refund/python/requirements-1.txt
    need_venv mcp-2 examples/refund/python/requirements-2.txt
    need_node_project examples/refund/typescript
}

# The HTTP clients, frameworks and coding agents that the tests run in a sandbox.
need_clients() {
    need_packages curl git
    command -v go >/dev/null || need_packages golang-go
    need_venv frameworks examples/frameworks/requirements.txt
    need_node_project examples/frameworks
}

# A small real model at build/model.gguf, and llama.cpp in build/llama to serve it. Without
# micromamba nothing is installed, and the test that needs them says so.
need_local_model() {
    local llama='llama.cpp=9222=cpu_*'
    command -v micromamba >/dev/null || return 0
    need_venv model scripts/requirements-model.txt
    if ! grep -qsxF "$llama" build/llama/installed.txt; then
        step "Installing $llama"
        rm -rf build/llama
        micromamba create --quiet --yes --prefix "$PWD/build/llama" --channel conda-forge "$llama"
        echo "$llama" >build/llama/installed.txt
    fi
    if [[ ! build/model.gguf -nt scripts/fetch_model.py ]]; then
        step "Fetching a small model"
        build/venv/model/bin/python scripts/fetch_model.py build/model.gguf
    fi
}

# What the benchmark compares Paddock with.
need_peers() {
    need_packages iproute2 util-linux
    need_venv bench bench/requirements.txt
    need_venv mitmproxy bench/requirements-mitmproxy.txt
    need_node_project bench/sdk-server
}
