"""The project's commands: `nox -s bench | tests | lint | site | speed | gpu`."""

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
    session.run("pytest", *(session.posargs or ["-n", "auto", "--dist", "worksteal"]))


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
