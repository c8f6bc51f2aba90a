"""The main job, installed as users install it, and run from another folder."""

import json
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

PROJECT = Path(__file__).parents[2]
PACKAGES = ("portrait_depth", "datamodules", "lightning_modules", "experiments", "sweeps")


def call(*command, cwd=None):
    done = subprocess.run(list(map(str, command)), cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def fresh_python(folder):
    """Sees this environment's libraries, but not its copy of the project: a .pth file does not chain."""
    call(sys.executable, "-m", "venv", "--without-pip", folder)
    [site] = folder.glob("lib/*/site-packages")
    (site / "libraries.pth").write_text(sysconfig.get_path("purelib"))
    return folder / "bin" / "python", site


def install(python, target):
    call(
        python, "-m", "pip", "install", "-I", "--no-deps", "--no-index", "--no-build-isolation", "--no-compile", target
    )


def installed_files(site):
    return {file.relative_to(site): file.read_bytes() for name in PACKAGES for file in (site / name).rglob("*.*")}


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
def test_a_wheel_and_a_git_url_install_the_same_working_program(tmp_path):
    source = tmp_path / "source"
    for name in PACKAGES:
        shutil.copytree(PROJECT / name, source / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE", ".gitignore"):
        shutil.copy(PROJECT / name, source)
    expected = installed_files(source)
    git = ["git", "-c", "user.name=Test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false"]
    for arguments in (["init"], ["add", "."], ["commit", "-m", "Copy"]):
        call(*git, *arguments, cwd=source)

    python, site = fresh_python(tmp_path / "from-git")
    install(python, f"git+{source.as_uri()}")
    assert installed_files(site) == expected

    call(sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", tmp_path / "dist", source)
    python, site = fresh_python(tmp_path / "from-wheel")
    install(python, *(tmp_path / "dist").iterdir())
    assert installed_files(site) == expected

    elsewhere = tmp_path / "elsewhere"
    elsewhere.mkdir()
    assert call(python, "-c", "import experiments; print(experiments.__file__)", cwd=elsewhere).startswith(str(site))
    printed = call(python, "-m", "experiments.run", "model=leddepth", "budget=smoke", cwd=elsewhere)
    assert "Shape error (mm)" in printed and "wandb sync" in printed and "experiments.predict" in printed
    [scores] = json.loads((elsewhere / "outputs" / "leddepth-1" / "metrics.json").read_text()).values()
    assert 5 < scores["face/plane_shape_mm"] < 50
