"""What `cmake --install` gives, and the three ways in which a C program can use the library."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from support import ROOT
from support.manual import blocks_for
from support.process import run

HERE = Path(__file__).parent
CONSUMER = HERE / "consumer"


@pytest.fixture(scope="module")
def prefix(binary, tmp_path_factory):
    """An install that has since been moved."""
    folder = tmp_path_factory.mktemp("install")
    run("cmake", "--install", binary.parent, "--prefix", folder / "first")
    return (folder / "first").rename(folder / "moved")


def dynamic_entries(path, tag):
    return re.findall(rf"^ +{tag} +(\S+)$", run("objdump", "-p", path), re.MULTILINE)


def test_nothing_installed_refers_to_the_checkout(prefix):
    files = [path for path in prefix.rglob("*") if path.is_file()]
    assert prefix / "share/exampled/exampled.proto" in files
    assert [path for path in files if f"{ROOT}/".encode() in path.read_bytes()] == []


def test_library_exports_the_saved_symbols_and_no_others(prefix):
    """A line may be added to the list. Removing one takes a new soname."""
    saved = set((HERE / "exported-symbols.txt").read_text().split())
    header = (prefix / "include/exampled/exampled.h").read_text()
    exported = run("nm", "-D", "--defined-only", "-j", prefix / "lib/libexampled.so")
    assert set(exported.split()) == saved
    assert set(re.findall(r"(exd_\w+)\(", header)) == saved


def test_library_has_a_soname_and_needs_little(prefix):
    library = prefix / "lib/libexampled.so"
    assert dynamic_entries(library, "SONAME") == ["libexampled.so.1"]
    assert dynamic_entries(prefix / "lib/libexampled-io.so", "SONAME") == ["libexampled-io.so.1"]
    needed = {name.split(".")[0] for name in dynamic_entries(library, "NEEDED")}
    assert {name for name in needed if not name.startswith("ld-")} - {"libm"} == {
        "libc",
        "libisal",
        "libjansson",
        "libjpeg",
        "libpng16",
    }


def run_with_pkg_config(source, prefix, folder, package="exampled", *arguments):
    search = {"PKG_CONFIG_LIBDIR": f"{prefix}/lib/pkgconfig"}
    flags = run("pkg-config", "--cflags", "--libs", package, env=search).split()
    strict = "-std=c99", "-Wall", "-Wextra", "-Wpedantic", "-Werror"
    run("cc", *strict, source, *flags, "-o", folder / "consumer")
    return run(folder / "consumer", *arguments, env={"LD_LIBRARY_PATH": f"{prefix}/lib"})


def test_pkg_config(prefix, tmp_path):
    assert run_with_pkg_config(CONSUMER / "main.c", prefix, tmp_path) == "age 41\n"


def test_the_program_in_the_manual(prefix, tmp_path):
    (program,) = blocks_for("docs/reference/library.md", "test_the_program_in_the_manual")
    (tmp_path / "main.c").write_text(program.code)
    assert run_with_pkg_config(tmp_path / "main.c", prefix, tmp_path) == "41 -1\n"


def test_the_reader_exports_both_headers_and_no_more(prefix):
    headers = "".join(path.read_text() for path in (prefix / "include/exampled").iterdir())
    exported = run("nm", "-D", "--defined-only", "-j", prefix / "lib/libexampled-io.so")
    assert set(exported.split()) == set(re.findall(r"(exd_\w+)\(", headers))


def test_the_readers_program_in_the_manual(prefix, tmp_path):
    (program,) = blocks_for("docs/reference/library.md", "test_the_readers_program_in_the_manual")
    (tmp_path / "main.c").write_text(program.code)
    demo = ROOT / "config/demo.tfrecord"
    printed = run_with_pkg_config(tmp_path / "main.c", prefix, tmp_path, "exampled-io", demo)
    assert sorted(printed.split()) == ["0", "1", "2"]


def build_consumer(folder, *options):
    source = shutil.copytree(CONSUMER, folder / "source")
    run("cmake", "-S", source, "-B", folder, "-G", "Ninja", *options)
    run("cmake", "--build", folder)
    return folder / "consumer"


def test_find_package(prefix, tmp_path):
    assert run(build_consumer(tmp_path, f"-DCMAKE_PREFIX_PATH={prefix}")) == "age 41\n"


@pytest.mark.parametrize(("wanted", "is_met"), [("1.0", True), ("2.0", True), ("99", False)])
def test_a_request_for_any_release_so_far_is_met(prefix, tmp_path, wanted, is_met):
    search = {"PKG_CONFIG_LIBDIR": f"{prefix}/lib/pkgconfig"}
    asked = subprocess.run(["pkg-config", f"exampled >= {wanted}"], env=os.environ | search)
    assert (asked.returncode == 0) == is_met

    project = f"project(app NONE)\nfind_package(exampled {wanted} REQUIRED)\n"
    (tmp_path / "CMakeLists.txt").write_text("cmake_minimum_required(VERSION 3.22)\n" + project)
    configure = "cmake", "-S", tmp_path, "-B", tmp_path / "build", f"-DCMAKE_PREFIX_PATH={prefix}"
    assert (subprocess.run(configure).returncode == 0) == is_met


def test_the_cmake_lines_in_the_manual(prefix, tmp_path):
    """The subproject is only configured, as the next test compiles one."""
    found, fetched = blocks_for("docs/install.md", "test_the_cmake_lines_in_the_manual")
    head = "cmake_minimum_required(VERSION 3.22)\nproject(app C)\nadd_executable(app main.c)\n"
    shutil.copy(CONSUMER / "main.c", tmp_path)
    (tmp_path / "CMakeLists.txt").write_text(head + found.code)
    run("cmake", "-S", tmp_path, "-B", tmp_path / "found", f"-DCMAKE_PREFIX_PATH={prefix}")
    run("cmake", "--build", tmp_path / "found")
    assert run(tmp_path / "found/app") == "age 41\n"

    _, link = found.code.splitlines()
    (tmp_path / "exampled").symlink_to(ROOT)
    (tmp_path / "CMakeLists.txt").write_text(head + fetched.code + link)
    run("cmake", "-S", tmp_path, "-B", tmp_path / "fetched")


def test_fetch_content_without_the_image_libraries(tmp_path):
    commit = run("git", "-C", ROOT, "rev-parse", "HEAD").strip()
    options = f"-DEXAMPLED_URL={ROOT.as_uri()}", f"-DEXAMPLED_TAG={commit}", "-DEXAMPLED_IMAGES=OFF"
    program = build_consumer(tmp_path, *options, "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON")
    assert run(program) == "age 41\n"
    assert not re.search("microhttpd|ljpeg|lpng", (tmp_path / "CMakeCache.txt").read_text(), re.I)
    decode = {"from": "image", "shape": [1, 1, 1]}
    spec = {"features": {"x": {"kind": "FixedLenFeature", "dtype": "string", "decode": decode}}}
    refused = subprocess.run([program, json.dumps(spec)], capture_output=True, text=True)
    assert "has no libjpeg-turbo and no libpng" in refused.stderr
    commands = json.loads((tmp_path / "compile_commands.json").read_text())
    (own,) = (entry["command"] for entry in commands if entry["file"].endswith("source/main.c"))
    flags = [word for word in own.split() if word.startswith("-") and word not in ("-o", "-c")]
    assert flags == [f"-I{tmp_path}/_deps/exampled-src/core/include"]
