"""The project's commands: `nox -s bench | tests | slow | lint | site | picture | speed | gpu`."""

import os
import sys
from pathlib import Path

import nox

nox.options.sessions = ["lint", "tests", "slow"]
nox.options.default_venv_backend = "none"  # nox would give each session its own, with several GB of PyTorch

ENVIRONMENT = Path(f".nox/py{sys.version_info.major}.{sys.version_info.minor}").absolute()
PROGRAMS = "Scripts" if os.name == "nt" else "bin"


def python(session: nox.Session, *arguments: str, env: dict[str, str] | None = None) -> None:
    session.run(str(ENVIRONMENT / PROGRAMS / f"python{'.exe' * (os.name == 'nt')}"), *arguments, env=env)


def install(session: nox.Session, extras: str = "") -> None:
    """Into the one environment of all sessions. pip, and so the network, is needed only when a requirement changes."""
    note = ENVIRONMENT / f"installed-{extras or 'core'}"
    wanted = b"".join(
        [os.fsencode(ENVIRONMENT), *(Path(name).read_bytes() for name in ("pyproject.toml", "constraints.txt"))]
    )
    if note.exists() and note.read_bytes() == wanted:
        return
    session.run(sys.executable, "-m", "venv", str(ENVIRONMENT))
    python(
        session, "-m", "pip", "install", "--constraint=constraints.txt", "--editable", f".[{extras}]" if extras else "."
    )
    for written in (note, ENVIRONMENT / "installed-core"):
        written.write_bytes(wanted)


@nox.session
def bench(session: nox.Session) -> None:
    """Run a suite (default: quick), print its table and build the site."""
    install(session)
    named = session.posargs and not session.posargs[0].startswith("-")
    python(session, "-m", "covocab", "run", *([] if named else ["quick"]), *session.posargs, "--site")


@nox.session
def tests(session: nox.Session) -> None:
    """Run the tests but the slow ones, or those that the arguments name."""
    pytest(session, "not slow")


@nox.session
def slow(session: nox.Session) -> None:
    """Run the few tests that take half a minute or more, such as the search for planted truths."""
    pytest(session, "slow")


def pytest(session: nox.Session, marked: str) -> None:
    install(session, "test")
    allocator = {"MALLOC_MMAP_MAX_": "0", "MALLOC_TRIM_THRESHOLD_": str(2**32)}  # tests train, as workers do
    encoding = {"PYTHONUTF8": "1"} if os.name == "nt" else {}  # the tests write their files without naming one
    arguments = session.posargs or ["-m", marked, "-n", "auto", "--dist", "worksteal"]
    python(session, "-m", "pytest", *arguments, env=allocator | encoding)


@nox.session
def lint(session: nox.Session) -> None:
    """Check style and types, and the published records."""
    install(session, "lint")
    python(session, "-m", "ruff", "check")
    python(session, "-m", "ruff", "format", "--check")
    python(session, "-m", "mypy")
    python(session, "-m", "covocab", "check", "leaderboard/records")


@nox.session
def site(session: nox.Session) -> None:
    """Build the manual and the leaderboard in ./site."""
    install(session)
    python(session, "-m", "covocab", "site", *session.posargs)


@nox.session
def picture(session: nox.Session) -> None:
    """Redraw the README's charts from the published records."""
    install(session)
    for suite, name in {"low-resource": "deltas", "languages": "atlas"}.items():
        records = f"leaderboard/records/{suite}.jsonl"
        python(session, "-m", "covocab", "plot", records, "--out", f"docs/{name}.svg", "--width", "6.5")


@nox.session
def speed(session: nox.Session) -> None:
    """Time us beside the peers, which get an environment of their own, and write results/speed.json."""
    install(session)
    peers = session.cache_dir / "peers"
    python(session, "-m", "venv", str(peers))
    pip = [str(peers / PROGRAMS / "python"), "-m", "pip", "install", "--quiet", "--constraint", "constraints.txt"]
    session.run(*pip, "--requirement", "bench/speed/requirements.txt")
    session.run(*pip, "--no-deps", "eole==0.6.4")
    python(session, "-m", "speed", pip[0], *session.posargs)


@nox.session
def gpu(session: nox.Session) -> None:
    """Check and time a GPU, offline. Uses this Python, so that the machine's own build of PyTorch is the one tried."""
    path = os.pathsep.join(str(Path(folder).absolute()) for folder in ("bench", "leaderboard"))
    session.run(sys.executable, "-m", "speed.gpu", *session.posargs, env={"PYTHONPATH": path})
