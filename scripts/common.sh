# shellcheck shell=bash
# What ./dev and the scripts beside this file share. All of them run in the repository's root.

CACHE=${XDG_CACHE_HOME:-$HOME/.cache}/exampled
BUILD_PACKAGES=(cmake g++ gcc libbrotli-dev libc6-dev libgnutls28-dev libhighwayhash-dev
    libisal-dev libjansson-dev libjpeg-dev libmicrohttpd-dev libpng-dev libprotobuf-c-dev
    libsnappy-dev libzstd-dev ninja-build pkg-config protobuf-c-compiler)

say() {
    echo "dev: $*" >&2
}

fail() {
    say "$@"
    exit 1
}

# need_packages PACKAGE...: installs those that are missing.
need_packages() {
    if ! command -v dpkg-query >/dev/null; then
        say "this is not Debian or Ubuntu, so you must provide: $*"
        return
    fi
    local package missing=() apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq)
    for package; do
        [[ $(dpkg-query -Wf '${db:Status-Abbrev}' "$package" 2>/dev/null) == *[ih]i* ]] ||
            missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    say "installing Debian packages: ${missing[*]}"
    if ((EUID != 0)); then
        command -v sudo >/dev/null || fail "sudo is missing; install them as root, and try again"
        apt=(sudo "${apt[@]}")
    fi
    # One broken source fails the update, though the packages may well come from another.
    "${apt[@]}" update || true
    "${apt[@]}" -o DPkg::Lock::Timeout=300 install --no-install-recommends "${missing[@]}" >/dev/null
}

# need_environment NAME FILE: brings the conda environment $CACHE/NAME up to date with FILE.
need_environment() {
    local prefix=$CACHE/$1 file=$2 action=create
    cmp -s "$file" "$prefix/installed.yml" && return
    command -v micromamba >/dev/null ||
        fail "this needs micromamba, a single program that installs conda-forge's packages." \
            "Put it on your PATH as the Mamba manual says under \"Micromamba Installation\"."
    [[ -d $prefix/conda-meta ]] && action=install
    say "installing $file into $prefix"
    micromamba "$action" --yes --quiet --prefix "$prefix" --file "$file" >&2
    cp "$file" "$prefix/installed.yml"
}

build_directory() {
    case $1 in
        release | package | test) echo build ;;
        *) echo "build-$1" ;;
    esac
}

# build PRESET [TARGET...]: see CMakePresets.json.
build() {
    local preset=$1 packages=("${BUILD_PACKAGES[@]}")
    shift
    case $preset in
        test | asan | tsan) packages+=(libcmocka-dev libsimde-dev locales python3-dev) ;;
        fuzz) packages+=(clang libclang-rt-dev) ;;
    esac
    need_packages "${packages[@]}"
    # Unlike a generator in the preset, this one yields to a folder that plain cmake has made.
    CMAKE_GENERATOR=Ninja cmake --preset "$preset" --log-level=WARNING >/dev/null
    cmake --build "$(build_directory "$preset")" --parallel "$(nproc)" --target "${@:-all}" >&2
}
