"""The project's commands: `nox -s bench | tests | lint | site | picture | speed | gpu`."""

import os
import sys
from pathlib import Path

import nox

nox.options.sessions = ["lint", "tests"]
nox.options.default_venv_backend = "venv"
nox.options.reuse_existing_virtualenvs = True


def install(session: nox.Session, extras: str = "") -> None:
    session.install("--constraint", "constraints.txt", "--editable", f".[{extras}]" if extras else ".")


@nox.session
def bench(session: nox.Session) -> None:
    """Run a suite (default: quick), print its table and build the site."""
    install(session)
    named = session.posargs and not session.posargs[0].startswith("-")
    session.run("covocab", "run", *([] if named else ["quick"]), *session.posargs, "--site")


@nox.session
def tests(session: nox.Session) -> None:
    """Run the tests."""
    install(session, "test")
    allocator = {"MALLOC_MMAP_MAX_": "0", "MALLOC_TRIM_THRESHOLD_": str(2**32)}  # tests train, as workers do
    session.run("pytest", *(session.posargs or ["-n", "auto", "--dist", "worksteal"]), env=allocator)


@nox.session
def lint(session: nox.Session) -> None:
    """Check style and types, and the published records."""
    install(session, "lint")
    session.run("ruff", "check")
    session.run("ruff", "format", "--check")
    session.run("mypy")
    session.run("covocab", "check", "leaderboard/records")


@nox.session
def site(session: nox.Session) -> None:
    """Build the manual and the leaderboard in ./site."""
    install(session)
    session.run("covocab", "site", *session.posargs)


@nox.session
def picture(session: nox.Session) -> None:
    """Redraw the README's chart from the published records."""
    install(session)
    session.run("python", "-m", "covocab_leaderboard.site.picture", "leaderboard/records", "docs/deltas.svg")


@nox.session
def speed(session: nox.Session) -> None:
    """Time us beside the peers, which get an environment of their own, and write results/speed.json."""
    install(session)
    peers = session.cache_dir / "peers"
    session.run("python", "-m", "venv", str(peers))
    pip = [str(peers / "bin" / "python"), "-m", "pip", "install", "--quiet", "--constraint", "constraints.txt"]
    session.run(*pip, "--requirement", "bench/speed/requirements.txt", external=True)
    session.run(*pip, "--no-deps", "eole==0.6.4", external=True)
    session.run("python", "-m", "speed", pip[0], *session.posargs)


@nox.session(venv_backend="none")
def gpu(session: nox.Session) -> None:
    """Check and time a GPU, offline. Uses this Python, so that the machine's own build of PyTorch is the one tried."""
    path = os.pathsep.join(str(Path(folder).absolute()) for folder in ("bench", "leaderboard"))
    session.run(sys.executable, "-m", "speed.gpu", *session.posargs, env={"PYTHONPATH": path})
