"""All that is asked of the Hugging Face hub. What was asked once needs no network again."""

import json
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Literal

from covocab.base.cache import cache_folder, cached, check_may_build
from covocab.base.errors import InputError, unknown
from covocab.corpora.network import BUSY, cause_of, http_status, is_disk_error, patiently

Kind = Literal["model", "dataset"]
SECONDS = 30
"""How long the hub may take to describe a repository."""


def commit_of(name: str, revision: str | None = None, kind: Kind = "model") -> str:
    """The commit that a branch or a tag named when it was first asked for, so that the ids of cases do not drift."""
    if revision and re.fullmatch(r"[0-9a-f]{40}", revision):
        return revision
    revision = revision or "main"

    def make(folder: Path) -> None:
        commit = _describe(name, revision, kind).sha
        (folder / "commit").write_text(commit, encoding="ascii")
        print(f"{name} at {revision} is the commit {commit}, which is used from now on.", file=sys.stderr)

    return (cached("commits", [kind, name, revision], make) / "commit").read_text(encoding="ascii")


def file_names(name: str, revision: str | None) -> list[str]:
    """The files at the top of a model's repository."""
    commit = commit_of(name, revision)

    def make(folder: Path) -> None:
        names = sorted(path for path in _paths(name, commit) if "/" not in path)
        (folder / "names").write_text(json.dumps(names), encoding="ascii")

    return list(json.loads((cached("listings", [name, commit], make) / "names").read_bytes()))


def fetch_file(name: str, revision: str | None, file: str) -> Path:
    """One file at the top of a model's repository. It lies in the hub's own cache, which other programs share."""
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    commit = commit_of(name, revision)
    if isinstance(found := try_to_load_from_cache(name, file, revision=commit), str):
        return Path(found)
    check_may_build()
    if file not in (known := file_names(name, commit)):
        raise InputError(f"{name}: {unknown('file', file, known)}")
    with _explained(name, commit, "model"):
        return Path(hf_hub_download(name, file, revision=commit))


def fetch_files(name: str, revision: str | None, files: Iterable[str]) -> Path:
    """The folder that holds all of these files. Each is looked for at every call, so a part is never taken for all."""
    (folder,) = {fetch_file(name, revision, file).parent for file in files}
    return folder


def _paths(name: str, commit: str) -> list[str]:
    """A model that `hf download` brought has its list of files beside it."""
    from huggingface_hub import get_cached_repo_tree
    from huggingface_hub.errors import CachedRepoTreeNotFoundError

    with suppress(CachedRepoTreeNotFoundError):
        return [file.path for file in get_cached_repo_tree(name, revision=commit)]
    return [file.rfilename for file in _describe(name, commit, "model").siblings]


def _describe(name: str, revision: str, kind: Kind) -> Any:
    from huggingface_hub import HfApi

    with _explained(name, revision, kind):
        return patiently(
            lambda: HfApi().repo_info(name, revision=revision, repo_type=kind, timeout=SECONDS), (429, *BUSY)
        )


@contextmanager
def _explained(name: str, revision: str, kind: Kind) -> Iterator[None]:
    from huggingface_hub import constants, errors

    noun = "model" if kind == "model" else "data set"
    try:
        yield
    except errors.GatedRepoError:
        page = f"{constants.ENDPOINT}/{'datasets/' * (kind == 'dataset')}{name}"
        raise InputError(
            f"{name} is a gated {noun}. Accept its terms at {page}, then run `hf auth login` or set HF_TOKEN."
        ) from None
    except (errors.RepositoryNotFoundError, errors.HFValidationError):
        raise InputError(
            f"the hub has no {noun} {name}. Check its spelling, or if it is private, run `hf auth login`."
        ) from None
    except errors.RevisionNotFoundError:
        raise InputError(f"the {noun} {name} has no branch, tag or commit {revision!r}.") from None
    except Exception as error:
        if is_disk_error(error):
            raise
        if status := http_status(error):
            advice = " Your token is not valid; run `hf auth login`." * (status == 401)
            raise InputError(f"the hub refused to send {name} (HTTP {status}).{advice}") from None
        raise InputError(
            f"{name} is not on this machine, and the hub cannot be reached ({cause_of(error)}). "
            f"Run `covocab fetch` on a machine with a network, and copy its caches to {cache_folder()} "
            f"and {constants.HF_HUB_CACHE}"
        ) from None
