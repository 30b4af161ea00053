"""What a user's code produced.

Nobody can tell all that such code depends on: other modules, data files, packages. So a command that trains runs it
again, and all that follows is keyed by its output.
"""

import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from tempfile import TemporaryDirectory

from covocab.base.cache import NotBuilt, cache_folder, cached, check_may_build, checksums, only_cached
from covocab.base.errors import CaseError
from covocab.base.storage import digest, write_atomically

Make = Callable[[Path], object]
_TRUSTING = ContextVar("trusting", default=False)
_FAULT = ".fault"


@contextmanager
def trusting_last_outputs() -> Iterator[None]:
    """Inside, no user's code is run: its last output stands, and NotBuilt is raised where there is none.

    For a command that only looks, and for the workers of one that has just run the code.
    """
    token = _TRUSTING.set(True)
    try:
        yield
    finally:
        _TRUSTING.reset(token)


class Outputs:
    """Those of one file, as one command sees them: the code runs once for each input."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._folders: dict[str, Path] = {}

    def of(self, inputs: object, make: Make) -> Path:
        """The folder that `make` fills by running the code. A CaseError is an output too, and is raised each time."""
        place = self.path.parent.resolve() / self.path.name  # workers spell it otherwise, since pytest removes a `..`
        name = digest([str(place), inputs])
        if name not in self._folders:
            last = cache_folder() / "last-outputs" / name
            self._folders[name] = _trusted(last, make) if _TRUSTING.get() else _produced(last, make)
        if (fault := self._folders[name] / _FAULT).exists():
            raise CaseError(fault.read_text(encoding="utf-8"))
        return self._folders[name]


def _trusted(last: Path, make: Make) -> Path:
    with suppress(FileNotFoundError), only_cached():
        return cached("outputs", last.read_text(errors="replace"), make)
    raise NotBuilt


def _produced(last: Path, make: Make) -> Path:
    check_may_build()
    last.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=last.parent) as private:
        (draft := Path(private, "output")).mkdir()  # the copy takes this folder's mode, and others may read the cache
        try:
            make(draft)
        except CaseError as error:
            (draft / _FAULT).write_text(str(error), encoding="utf-8", errors="replace")
        content = digest(checksums(draft))
        folder = cached("outputs", content, lambda folder: shutil.copytree(draft, folder, dirs_exist_ok=True))
    write_atomically(last, content)
    return folder
