"""The built wheel, installed on its own and used in an empty folder."""

import os
import re
import subprocess
import sys
import sysconfig
import tomllib
import venv
from importlib.metadata import packages_distributions

from support import PROJECT, SMALL, imports, write_ratings


def test_the_wheel_trains_compares_exports_and_recommends(tmp_path):
    def call(*command):
        env = {key: value for key, value in os.environ.items() if key != "PYTHONPATH"}
        done = subprocess.run(command, cwd=empty, env=env, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    (empty := tmp_path / "empty").mkdir()
    venv.create(tmp_path / "env", symlinks=True)
    python, ratinglab = (tmp_path / "env/bin" / name for name in ("python", "ratinglab"))
    pip = sys.executable, "-m", "pip"
    call(*pip, "wheel", "--no-deps", "--wheel-dir", tmp_path, PROJECT)
    call(*pip, "--python", python, "install", "--no-deps", *tmp_path.glob("*.whl"))
    # The libraries are borrowed, since installing them again would take minutes.
    (packages,) = tmp_path.glob("env/lib/*/site-packages")
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    shipped = call(python, "-c", "from ratinglab.workspace import SHIPPED; print(SHIPPED)")
    assert shipped.strip() == str(packages / "ratinglab/conf")

    write_ratings(empty)
    call(ratinglab, "train", "-m", *SMALL.split(), "activation=relu,selu")
    assert "selu" in call(ratinglab, "compare")
    assert "<svg" in (empty / "reports/default/report.html").read_text()
    call(ratinglab, "export", "experiment=default", "output=model")
    listed = call(ratinglab, "recommend", "from=model", "user=u1", "top=3")
    assert len(re.findall(r"\bi\d+\b", listed)) == 3


def test_every_library_that_the_source_imports_is_declared():
    def plain(name):
        return re.match(r"[\w.-]+", name)[0].lower().replace("_", "-")

    project = tomllib.loads((PROJECT / "pyproject.toml").read_text())["project"]
    declared = set(map(plain, project["dependencies"] + project["optional-dependencies"]["ray"]))
    used = {name.partition(".")[0] for f in (PROJECT / "src").rglob("*.py") for name in imports(f)}
    providers = packages_distributions()
    for name in used - sys.stdlib_module_names - {"ratinglab"}:
        assert declared & set(map(plain, providers[name])), name
