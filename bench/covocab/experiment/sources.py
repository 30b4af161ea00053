"""A file with several sources is a suite for each. Its shorthands are spelt out here, before validation."""

from collections.abc import Iterator
from typing import Any

from covocab.base.errors import unknown

Table = dict[str, Any]
ANY, PLACE = "*", "{language}"


def each_source(table: Table, own_key: str) -> Iterator[Table]:
    """own_key: that which names the sources. What has the wrong type is passed on, for validation to name."""
    entries, texts = (table.get(key, {}) for key in ("auxiliary", "tokenizer_text"))
    if not isinstance(entries, dict) or not isinstance(texts, dict) or own_key not in table:
        yield table
        return
    helpers = _helpers(own_key, table[own_key], entries)
    everyone = {*helpers, *(code for codes in helpers.values() for code in codes)}
    for code in entries.keys() - everyone - {ANY}:
        raise ValueError(f"auxiliary.{code}: no source has it among its auxiliaries")
    _check_sample(table.get("sample"), helpers)
    for source, codes in helpers.items():
        absent = everyone - {source, *codes}
        own: Table = {role: _filled(table[role], source) for role in ("train", "valid", "test") if role in table}
        own["auxiliary"] = {code: _filled(entries.get(code, entries.get(ANY)), code) for code in codes}
        own["tokenizer_text"] = _tokenizer_text(texts, own_key, source, codes, absent)
        if isinstance(mixes := table.get("mixes"), list) and len(helpers) > 1:
            kept = (_without(mix, absent | {source}) for mix in mixes)
            own["mixes"] = list({repr(mix): mix for mix in kept if mix}.values())
        yield table | own | {own_key: source}


def _helpers(own_key: str, source: Any, entries: Table) -> dict[str, list[str]]:
    """Each source's auxiliaries."""
    named = [code for code in entries if code != ANY]
    if isinstance(source, str) and ANY not in entries:
        return {source: named}
    if _are_codes(source):
        others = dict.fromkeys([*source, *named] if ANY in entries else named)
        return {code: [other for other in others if other != code] for code in source}
    if isinstance(source, dict) and source and all(map(_are_codes, source.values())):
        for code in (code for codes in source.values() for code in codes if code not in entries and ANY not in entries):
            raise ValueError(f'{own_key}: the auxiliary {code} has no text. Give it, or "*", an entry in [auxiliary]')
        return source
    raise ValueError(
        f'{own_key}: give a language code; or, as `"*"` in [auxiliary] needs, a list of different codes, '
        'or each source with its auxiliaries, as in { nb = ["da", "sv"] }'
    )


def _are_codes(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(code, str) for code in value) and 0 < len(value) == len({*value})


def _check_sample(sample: Any, helpers: dict[str, list[str]]) -> None:
    pairs = sample.get("pairs") if isinstance(sample, dict) else None
    for source, codes in pairs.items() if isinstance(pairs, dict) else ():
        if source not in helpers:
            raise ValueError(f"sample.pairs: {unknown('source', source, helpers)}")
        for code in codes if _are_codes(codes) else ():
            if code not in helpers[source]:
                raise ValueError(f"sample.pairs.{source}: {unknown('auxiliary', code, helpers[source])}")


def _tokenizer_text(texts: Table, own_key: str, source: str, auxiliaries: list[str], absent: set[str]) -> Table:
    """An entry for a language by name wins over the one for whichever the source is."""
    own: Table = {}
    for key, entries in texts.items():
        code = source if key == own_key and key not in auxiliaries else key
        if code not in absent and (code == key or code not in texts):
            listed = _without(entries, absent)
            spelt = [role for entry in listed for role in (auxiliaries if entry == ANY else [entry])]
            own[code] = _filled(spelt, code if code in auxiliaries else source)
    return own


def _without(entries: Any, codes: set[str]) -> list[Any]:
    listed = entries if isinstance(entries, list) else [entries]
    return [entry for entry in listed if not isinstance(entry, str) or entry not in codes]


def _filled(value: Any, code: str) -> Any:
    if isinstance(value, dict):
        return {key: _filled(item, code) for key, item in value.items()}
    if isinstance(value, list):
        return [_filled(item, code) for item in value]
    return value.replace(PLACE, code) if isinstance(value, str) else value
