"""Each kind of package is built, installed outside the checkout, and made to verify something."""

import json
import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

pytestmark = pytest.mark.packages

ROOT = Path(__file__).resolve().parents[2]
ENVIRONMENT = Path(sys.prefix)
NO_CONDA = {"PATH": "/usr/bin:/bin"}

# It goes through every library that we link: Spot for the formula, TBB and Highway for the intervals,
# Expat, zlib and simdjson for event logs, and Boost.Process for the command line's `--run`.
USE = """
import gzip, importlib.resources, json, random, assay

class Link:
    inputs = ["send"]
    def reset(self): return "idle"
    def step(self, input): return "lost" if random.random() < 0.1 else "sent"

random.seed(1)
result = assay.verify(Link(), 'P<=0.02 [ X ("lost" & X "sent") ]')
assert result.verdict == "fails", result
result.model.save("link.dot")
assert assay.learn(assay.Simulation("link.dot"), 'Pmax=? [ F<=2 "lost" ]', budget=2000).interval[1] < 1
with gzip.open("jobs.jsonl.gz", "wt") as log:
    for stage in ("queued", "done"): print(json.dumps({"job": 1, "stage": stage}), file=log)
assert assay.learn("jobs.jsonl.gz", columns="run=job,output=stage").runs == 1
with open("jobs.xes", "w") as log:
    log.write('<log><trace><event><string key="concept:name" value="done"/></event></trace></log>')
assert assay.learn("jobs.xes").runs == 1
assert importlib.resources.files(assay).joinpath("py.typed").is_file()
"""


def run(*words, **options):
    return subprocess.run(words, stdout=subprocess.PIPE, text=True, check=True, **options).stdout


def assert_verifies(prefix, folder, script=USE):
    run(prefix / "bin/python", "-c", script, cwd=folder, env=NO_CONDA)
    assay = prefix / "bin/assay"
    words = (
        "verify",
        "--run",
        f"{assay} serve link.dot --seed 1",
        "-p",
        'P<=0.9 [ X "lost" ]',
        "--labels",
        "lost",
        "--json",
    )
    assert json.loads(run(assay, *words, cwd=folder, env=NO_CONDA))["results"][0]["verdict"] == "holds"


def newest(pattern):
    return max((ROOT / "dist").glob(pattern), key=os.path.getmtime)


def test_wheel(tmp_path):
    """It goes into the system's own Python, whichever that is."""
    venv = tmp_path / "venv"
    run(shutil.which("python3", path=NO_CONDA["PATH"]), "-m", "venv", venv, env=NO_CONDA)
    is_like_ours = (venv / "lib/python{}.{}".format(*sys.version_info)).exists()
    run(ROOT / "dev", "wheel", *([] if is_like_ours else [venv / "bin/python"]))
    run(venv / "bin/pip", "install", newest("*.whl"), "numpy")
    assert any(name.endswith("third-party/NOTICE") for name in zipfile.ZipFile(newest("*.whl")).namelist())
    # NumPy brings the system's libstdc++ into the process, before ours or after it.
    loaded = f"\nassert {str(ENVIRONMENT)!r} not in open('/proc/self/maps').read()"
    assert_verifies(venv, tmp_path, f"import numpy\n{USE}{loaded}")
    assert_verifies(venv, tmp_path, f"import assay, numpy\n{USE}{loaded}")


def test_pip_install_from_git(tmp_path):
    """It installs the last commit. The variables only let it use the compiler cache."""
    venv = tmp_path / "venv"
    run(sys.executable, "-m", "venv", venv)
    cached = {"CXX": f"{ENVIRONMENT}/bin/g++", "CMAKE_CXX_COMPILER_LAUNCHER": "ccache"}
    scratch = {"TMPDIR": str(tmp_path), "CCACHE_BASEDIR": str(tmp_path)}
    run(
        venv / "bin/pip",
        "install",
        "--no-cache-dir",
        f"git+{ROOT.as_uri()}",
        env=os.environ | cached | scratch,
    )
    assert_verifies(venv, tmp_path)


def test_cmake_install(tmp_path):
    run("cmake", "--install", ROOT / "build/release", "--prefix", tmp_path / "installed")
    prefix = (tmp_path / "installed").rename(tmp_path / "moved")
    source = shutil.copytree(Path(__file__).with_name("consumer"), tmp_path / "consumer")
    run("cmake", "-S", source, "-B", tmp_path / "build", "-G", "Ninja", f"-DCMAKE_PREFIX_PATH={prefix}")
    run("cmake", "--build", tmp_path / "build")
    assert json.loads(run(tmp_path / "build/consumer", env=NO_CONDA))["results"][0]["verdict"] == "fails"
    assert "verify" in run(prefix / "bin/assay", "--help", env=NO_CONDA)


def test_conda_package():
    """rattler-build installs the package in a new environment, and runs the recipe's verifications there."""
    run(ROOT / "dev", "conda")
    version = run(ROOT / "build/release/assay", "--version").split()[-1]
    assert newest("*.conda").name.startswith(f"assay-mdp-{version}-")
