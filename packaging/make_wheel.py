"""Writes to dist/ a wheel that needs nothing from conda. Run it with `./dev wheel [PYTHON]`.

auditwheel does not fit: it leaves libstdc++ to the system, whose own is often too old for C++23.
"""

import json
import os
import platform
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from elftools.elf.elffile import ELFFile

ROOT = Path(__file__).resolve().parent.parent
ENVIRONMENT = Path(sys.prefix)

# Boost.Process is linked to these and calls none; ICU is 40 MB. The package test would show if it did.
UNUSED = ("libicu", "libboost_regex", "libboost_context", "libboost_date_time")
# What the tag promises that a system has (PEP 600). That includes the unwinder: a process must have only one.
TAG = f"manylinux_2_35_{platform.machine()}"
FROM_SYSTEM = ("ld-linux", "libc.so", "libdl.so", "libgcc_s.so", "libm.so", "libpthread.so", "librt.so")
NEWEST_SYMBOLS = {"GLIBC": (2, 35), "GCC": (12, 0)}
# The conda packages whose code ends up in the wheel.
CARRIED = (
    "cli11",
    "eigen",
    "fmt",
    "libboost",
    "libexpat",
    "libhwy",
    "libstdcxx",
    "libzlib",
    "nanobind",
    "nlohmann_json",
    "simdjson",
    "spot",
    "tbb",
)


def run(*words: str | Path, **variables: str) -> str:
    return subprocess.run(
        words, env=os.environ | variables, stdout=subprocess.PIPE, text=True, check=True
    ).stdout


def build(python: str, folder: Path) -> Path:
    """The same compiler and flags as the release preset, so that the compiler cache serves both."""
    isolation = ["--no-build-isolation"] if python == sys.executable else []
    run(
        python,
        *("-m", "pip", "wheel", "--no-deps", *isolation, f"--wheel-dir={folder}", str(ROOT)),
        CXX=str(ENVIRONMENT / "bin/g++"),
        CMAKE_CXX_COMPILER_LAUNCHER="ccache",
        LDFLAGS="-Wl,--as-needed",
    )
    tagged = run("wheel", "tags", "--platform-tag", TAG, next(folder.glob("*.whl"))).strip()
    run("wheel", "unpack", "--dest", folder, folder / tagged)
    return next(path for path in folder.iterdir() if path.is_dir())


def carry_libraries(binary: Path) -> None:
    """Copies what `binary` needs to its own folder, under names that no other package in a process has."""
    keep_symbols_apart(binary)
    check_symbol_versions(binary)
    for name in run("patchelf", "--print-needed", binary).split():
        if name.startswith(UNUSED):
            run("patchelf", "--remove-needed", name, binary)
        elif not name.startswith(FROM_SYSTEM):
            copy = binary.with_name(name.replace("lib", "libassay_", 1))
            run("patchelf", "--replace-needed", name, copy.name, binary)
            if not copy.exists():
                run("strip", "--strip-unneeded", "-o", copy, ENVIRONMENT / "lib" / name)
                run("patchelf", "--set-soname", copy.name, copy)
                carry_libraries(copy)
    run("patchelf", "--force-rpath", "--set-rpath", "$ORIGIN", binary)


def check_symbol_versions(binary: Path) -> None:
    _, _, needs = run("objdump", "--private-headers", binary).partition("Version References:")
    for family, major, minor in re.findall(r"\b(GLIBC|GCC)_(\d+)\.(\d+)", needs):
        if (int(major), int(minor)) > NEWEST_SYMBOLS[family]:
            sys.exit(f"{binary.name} needs {family} {major}.{minor}, which is too new for {TAG}")


def keep_symbols_apart(binary: Path) -> None:
    """The loader merges GNU "unique" symbols across the process: ours with those of NumPy's libstdc++."""
    unique, weak, info_offset = 10, 2, 4
    content = bytearray(binary.read_bytes())
    with binary.open("rb") as file:
        table = ELFFile(file).get_section_by_name(".dynsym").header
    for at in range(table.sh_offset + info_offset, table.sh_offset + table.sh_size, table.sh_entsize):
        if content[at] >> 4 == unique:
            content[at] = weak << 4 | content[at] & 0xF
    binary.write_bytes(content)


def add_licences(folder: Path) -> None:
    notice = [
        "This wheel holds code of the libraries below, as conda-forge built it. Each folder here has one",
        "library's licence. Its source is at the first address, and the recipe that built it at the",
        "second. The GNU GPL, which Spot and libstdc++ refer to, is in ../LICENSE.",
    ]
    for name in CARRIED:
        record = json.loads(next(ENVIRONMENT.glob(f"conda-meta/{name}-[0-9]*.json")).read_text())
        info = Path(record["extracted_package_dir"], "info")
        about = json.loads((info / "about.json").read_text())
        # libstdc++ installs its licence with its files.
        texts = ENVIRONMENT / "share/licenses/libstdc++" if name == "libstdcxx" else info / "licenses"
        shutil.copytree(texts, folder / name)
        notice += [
            f"\n{name} {record['version']} (build {record['build']}): {record['license']}",
            f"  {about['home']}",
            f"  {about['extra']['remote_url']} at {about['extra']['sha']}",
        ]
    (folder / "NOTICE").write_text("\n".join(notice) + "\n")


def main(python: str = sys.executable) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        tree = build(python, Path(scratch))
        carry_libraries(next(tree.glob("assay/*.so")))
        add_licences(next(tree.glob("*.dist-info")) / "licenses/third-party")
        (ROOT / "dist").mkdir(exist_ok=True)
        print(run("wheel", "pack", "--dest-dir", ROOT / "dist", tree), end="")


if __name__ == "__main__":
    main(*sys.argv[1:])
