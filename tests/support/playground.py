"""Tiny real stacks for tests: repositories, manifests, patches, and the real command line."""

import hashlib
import json
import os
import subprocess
import sys
import tarfile
import time
from pathlib import Path

import yaml

CHECKOUT = Path(__file__).resolve().parents[2]
BABS = [sys.executable, "-m", "stackbuild"]
COPY = [
    'mkdir -p "$DESTDIR$PREFIX/share/$NAME"',
    'cp -R "$SRC_DIR"/* "$DESTDIR$PREFIX/share/$NAME"',
]
GIT_ENV = {
    "PATH": os.environ["PATH"],
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
    "GIT_ALLOW_PROTOCOL": "file",
    **{f"GIT_{role}_NAME": "Tester" for role in ("AUTHOR", "COMMITTER")},
    **{f"GIT_{role}_EMAIL": "tester@localhost" for role in ("AUTHOR", "COMMITTER")},
}


def git(folder, *args):
    done = subprocess.run(
        ["git", *map(str, args)], cwd=folder, env=GIT_ENV, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def write(folder, files):
    """Write text or bytes under `folder`; None deletes."""
    for name, content in files.items():
        path = Path(folder, name)
        if content is None:
            path.unlink()
            continue
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())


def commit(folder, files, message="Change", tag=None):
    write(folder, files)
    git(folder, "add", "--all", "--force")
    git(folder, "commit", "--quiet", "--allow-empty", "-m", message)
    if tag:
        git(folder, "tag", "--force", "-a", "-m", tag, tag)
    return git(folder, "rev-parse", "HEAD")


def send(request, status, body, length=None):
    request.send_response(status)
    request.send_header("Content-Length", str(length or len(body)))
    request.end_headers()
    request.wfile.write(body)


def wait_for(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


class Playground:
    """The stack is `stack`, with the one release `r1`; the workspace is `work`."""

    def __init__(self, root):
        self.root = root
        self.stack = root / "stack"
        self.work = root / "work"
        self.work.mkdir(parents=True)
        (root / "home").mkdir()
        self.manifests = {}
        self.listed = []
        self.env = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith(
                ("BABS_", "GIT_", "CCACHE_", "XDG_CACHE", "CONDA", "ROCM", "HIP")
            )
        }
        self.env |= {
            "HOME": str(root / "home"),
            "BABS_STACK": str(self.stack),
            "BABS_RETRIES": "0",
            "BABS_CCACHE": "false",
            "BABS_DEBIAN_SNAPSHOT": "none",
            "BABS_KFD": str(root / "kfd"),
            "no_proxy": "127.0.0.1",
        }
        self.release("r1", packages=[])

    @property
    def sdk(self):
        return self.work / "sdk"

    def source(self, name):
        return self.work / "src_projects" / name

    def upstream(self, name):
        return self.root / "upstream" / name

    def release(self, name, **keys):
        write(self.stack, {f"binfo/releases/{name}.yaml": yaml.safe_dump(keys)})

    def repository(self, name, files):
        """An upstream repository with the branch `main` and the tag `v1`."""
        path = self.upstream(name)
        path.mkdir(parents=True)
        git(path, "init", "--quiet", "--initial-branch=main")
        commit(path, files, "First", "v1")
        return path

    def archive(self, name, files):
        """The `source` of a tar file with one top folder."""
        write(folder := self.root / "archives" / name, files)
        with tarfile.open(path := folder.with_suffix(".tar.gz"), "w:gz") as tar:
            tar.add(folder, f"{name}-1.0")
        return {"archive": str(path), "sha256": hashlib.sha256(path.read_bytes()).hexdigest()}

    def package(self, name, files=None, *, run=None, listed=True, **keys):
        """Add a package. By default it comes from git, and copies its source to share/NAME."""
        if "source" not in keys:
            repository = self.repository(name, files or {"file.txt": f"{name}\n"})
            keys["source"] = {"git": str(repository), "rev": "v1"}
        script = {"system": "script", "run": run or COPY, "env": {"NAME": name}}
        keys["build"] = (
            keys["build"] if "system" in keys.get("build", {}) else script | keys.get("build", {})
        )
        self.manifests[name] = {}
        self.change(name, **keys)
        if listed:
            self.listed.append(name)
            self.release("r1", packages=self.listed, default=True)

    def change(self, name, **keys):
        """Replace keys of a manifest; those of `build` and `source` one by one."""
        manifest = self.manifests[name]
        for key, value in keys.items():
            manifest[key] = manifest.get(key, {}) | value if key in ("build", "source") else value
        write(self.stack, {f"binfo/core/{name}.yaml": yaml.safe_dump(manifest, sort_keys=False)})

    def patch(self, name, files, *, number=1, release="r1", repository=None, inside=""):
        """Add a patch, made by git against the upstream's tag. `inside` is a submodule's path."""
        clone = self.root / "clones" / str(time.monotonic_ns())
        git(self.root, "clone", "--quiet", "--branch=v1", self.upstream(repository or name), clone)
        commit(clone, files, f"Patch {number} of {name}")
        prefixes = [f"--src-prefix=a/{inside}/", f"--dst-prefix=b/{inside}/"] if inside else []
        path = self.stack / "patches" / release / name / f"{number:04}-change.patch"
        path.parent.mkdir(parents=True, exist_ok=True)
        git(clone, "format-patch", "-1", f"--output={path}", *prefixes)
        return path

    def start(self, *args, env=None, **options):
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        argv = [*BABS, *map(str, args)]
        options = {"cwd": self.work, "text": True, **pipes, **options}
        return subprocess.Popen(argv, env=self.env | (env or {}), **options)

    def babs(self, *args, code=0, **options):
        child = self.start(*args, **options)
        try:
            out, err = child.communicate(timeout=300)
        finally:
            child.kill()
        assert child.returncode == code, f"exit {child.returncode}\n{out}\n{err}"
        assert 'File "' + str(CHECKOUT / "src") not in err, err
        return subprocess.CompletedProcess(args, code, out, err)

    def json(self, *args, **options):
        return json.loads(self.babs("--json", *args, **options).stdout)

    def error(self, *args, code=2, **options):
        return self.json(*args, code=code, **options)["error"]

    def statuses(self, *args, **options):
        packages = self.json("-b", *args, **options)["packages"]
        return {name: row["status"] for name, row in packages.items()}

    def built(self, *args, **options):
        return {
            name for name, status in self.statuses(*args, **options).items() if status == "built"
        }

    def actions(self, *args):
        return {name: row["action"] for name, row in self.json("plan", *args)["packages"].items()}

    def installed(self, name, file="file.txt"):
        return (self.sdk / "share" / name / file).read_text()

    def in_sdk(self, command, activation=""):
        script = f"source sdk/bin/env_rocm.sh {activation}\n{command}"
        done = subprocess.run(
            ["bash", "-euc", script], cwd=self.work, env=self.env, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout.strip()

    def log(self, name):
        return (self.work / "builddir" / name / "build.log").read_text(errors="replace")
