"""Builds the core for arm64, and holds the NEON kernels to the portable ones under emulation."""

import pytest

from support import ROOT
from support.debian import unpacked
from support.process import run

KERNEL_TESTS = ("base64_test", "key_order_test", "resize_test", "varints_test", "zlib_test")


@pytest.fixture(scope="module")
def root():
    return unpacked(
        "arm64",
        "libbrotli-dev",
        "libcmocka-dev",
        "libhighwayhash-dev",
        "libisal-dev",
        "libjansson-dev",
        "libjpeg62-turbo-dev",
        "libpng-dev",
        "libprotobuf-c-dev",
        "libsnappy-dev",
        "libzstd-dev",
    )


@pytest.fixture(scope="module")
def build(root, tmp_path_factory):
    folder = tmp_path_factory.mktemp("arm64")
    options = (
        "-DCMAKE_SYSTEM_NAME=Linux",
        "-DCMAKE_SYSTEM_PROCESSOR=aarch64",
        "-DCMAKE_C_COMPILER=aarch64-linux-gnu-gcc",
        f"-DCMAKE_LIBRARY_PATH={root}/usr/lib/aarch64-linux-gnu",  # libzstd.pc names another.
        f"-DCMAKE_C_FLAGS=-isystem {root}/usr/include/aarch64-linux-gnu",  # It has jconfig.h.
        f"-DCMAKE_EXE_LINKER_FLAGS=-Wl,-rpath-link,{root}/lib/aarch64-linux-gnu",  # It has zlib.
        "-DEXAMPLED_PROGRAM=OFF",
        "-DEXAMPLED_TESTS=ON",
        "-DEXAMPLED_WERROR=ON",
    )
    libraries = {
        "PKG_CONFIG_SYSROOT_DIR": str(root),
        "PKG_CONFIG_LIBDIR": f"{root}/usr/lib/aarch64-linux-gnu/pkgconfig",
    }
    run("cmake", "-S", ROOT, "-B", folder, "-G", "Ninja", *options, env=libraries)
    run("cmake", "--build", folder, "--target", *KERNEL_TESTS)
    return folder


@pytest.mark.parametrize("name", KERNEL_TESTS)
def test_neon_equals_portable(root, build, name):
    assert "[       OK ]" in run("qemu-aarch64", "-L", root, build / "tests/unit" / name)
