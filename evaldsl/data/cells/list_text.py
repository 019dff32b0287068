"""Lists in text cells, as JSON, Python and NumPy print them.

NumPy cuts all cells into tokens at once. A column has few shapes of tokens, and Python parses each
shape once.
"""

import ast
import json
import re
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from evaldsl.data import arrays
from evaldsl.data.arrays import Array, Bytes, Mask, Rows, compute, offsets_of
from evaldsl.data.cells import list_shapes, strings
from evaldsl.data.cells.lists import MOST_FIELDS, PLAIN, Lists, joined
from evaldsl.data.cells.numbers import declared_missing
from evaldsl.data.cells.shapes import without_value

# The arrays of tokens are many times the size of their text, and should fit the processor's cache.
_RUN_BYTES = 1 << 19
_BLANK, _BARE, _MARK, _QUOTED = range(4)
_CLASSES = bytes(
    _BLANK if byte in b" \t\r\n" else _MARK if byte in b"[](){},:" else _BARE for byte in range(256)
)
_KINDS = bytes(
    byte if _CLASSES[byte] == _MARK else ord("v" if byte in b"0123456789+-.\"'" else "w")
    for byte in range(256)
)
_NULLS = ["null", "None", "nan", "NaN", "<NA>"]
_CONSTANTS = [*_NULLS, "true", "false", "True", "False", "inf", "Infinity"]
_NAMES = {list_shapes.PLAIN: PLAIN, list_shapes.KEY: "key", list_shapes.VALUE: "value"}
_ESCAPE = re.compile(r"(?:\\u[0-9a-fA-F]{4})+|\\x[0-9a-fA-F]{2}|\\U000[0-9a-fA-F]{5}|\\.")


class _Tokens(NamedTuple):
    data: Bytes
    starts: Rows
    ends: Rows

    def texts(self, first: Rows, last: Rows) -> Array:
        """The values that these runs of tokens spell."""
        starts, ends = self.starts[first], self.ends[last]
        opening = self.data[starts]
        quoted = (opening == ord('"')) | (opening == ord("'"))
        texts = _cut(self.data, starts + quoted, ends - quoted)
        if (words := np.flatnonzero(~quoted & (opening > ord("9")))).size:
            nulls = np.zeros(len(texts), bool)
            nulls[words] = _among(arrays.take(texts, words), _NULLS)
            texts = texts.take(arrays.from_numpy(np.arange(len(texts)), nulls))
        return _unescaped(texts, quoted) if quoted.any() else texts


def parsed(texts: Array, missing_words: frozenset[str]) -> Lists:
    offsets = arrays.text_buffers(texts)[0]
    cuts = np.unique(offsets.searchsorted(np.arange(_RUN_BYTES, offsets[-1], _RUN_BYTES)))
    runs = pairwise([0, *cuts[cuts < len(texts)].tolist(), len(texts)])
    parts = [_parsed_run(texts[start:end], missing_words) for start, end in runs]
    return joined(parts) if parts[1:] else parts[0]


def _parsed_run(texts: Array, missing_words: frozenset[str]) -> Lists:
    offsets, data = arrays.text_buffers(texts)
    tokens = _tokens(offsets.astype(np.intp), data)
    firsts = np.searchsorted(tokens.starts, offsets)
    shapes = arrays.from_buffers(firsts, _kinds(tokens)).dictionary_encode()
    codes = arrays.values_of(shapes.indices)
    layouts = list(map(list_shapes.layout_of, arrays.to_strings(shapes.dictionary)))
    unread = np.array([layout is None for layout in layouts], bool)[codes]
    missing = np.zeros(len(texts), bool)
    if unread.any():
        cells = texts.filter(arrays.from_numpy(unread))
        missing[unread] = without_value(cells) | declared_missing(cells, missing_words | {"None"})
    known = [layout or list_shapes.Layout(0, np.empty((0, 4), np.intp)) for layout in layouts]
    lengths = np.array([layout.items for layout in known], np.intp)[codes]
    lists = Lists(offsets_of(lengths), {}, missing, unread & ~missing, missing_words)
    if not lengths.any():
        return lists
    sizes = np.array([len(layout.entries) for layout in known], np.intp)
    counts = sizes[codes]
    entries = arrays.ranges(offsets_of(sizes)[codes], counts)
    items, names, first, last = np.concatenate([layout.entries for layout in known]).T.copy()
    base = np.repeat(firsts[:-1], counts)
    values = tokens.texts(base + first[entries], base + last[entries])
    if (names == list_shapes.PLAIN).all() and len(values) == lists.offsets[-1]:
        return lists._replace(fields={PLAIN: values})
    items = items[entries] + np.repeat(lists.offsets[:-1], counts)
    return _with_fields(lists, values, items, *_named(tokens, names[entries], base))


def _tokens(offsets: Rows, data: Bytes) -> _Tokens:
    content = data.tobytes()
    classes = np.frombuffer(content.translate(_CLASSES), np.uint8)
    breaks = np.zeros(len(data) + 1, bool)
    if b'"' in content or b"'" in content:
        edges = _string_edges(offsets, content)
        lengths = np.diff(edges, prepend=0, append=len(data))
        classes = classes | np.repeat((np.arange(len(lengths)) & 1).astype(np.uint8) * 3, lengths)
        breaks[edges] = True
    breaks[1:-1] |= (classes[1:] != classes[:-1]) | (classes[1:] == _MARK)
    breaks[offsets] = True
    filled = classes != _BLANK
    ends = np.flatnonzero(breaks[1:] & filled)
    ends += 1
    return _Tokens(data, np.flatnonzero(breaks[:-1] & filled), ends)


def _string_edges(offsets: Rows, content: bytes) -> Rows:
    """The start and end of each quoted text, in turn. An unclosed one ends with its cell."""
    if b"\\" in content:
        content = content.replace(b"\\\\", b"__").replace(b'\\"', b"__").replace(b"\\'", b"__")
    data = np.frombuffer(content, np.uint8)
    quotes = np.flatnonzero((data == ord('"')) | (data == ord("'")))
    bounds = np.searchsorted(quotes, offsets)
    if not (b'"' in content and b"'" in content) and not (bounds & 1).any():
        quotes[1::2] += 1
        return quotes
    # With 0 for outside, 1 for within '…' and 2 for within "…", the quote numbered q takes the
    # state s to q - s modulo 3. So the states are alternating sums, which need no loop.
    signs = 1 - 2 * (np.arange(len(quotes)) & 1)
    sums = offsets_of(signs * (1 + (data[quotes] == ord('"'))))
    at_start = np.repeat(sums[bounds[:-1]], np.diff(bounds))
    opening, closing = (sums[:-1] - at_start) % 3 == 0, (sums[1:] - at_start) % 3 == 0
    unclosed = offsets[1:][np.diff(sums[bounds]) % 3 != 0]
    edges = (quotes + closing)[opening | closing]
    return np.sort(np.concatenate((edges, unclosed))) if len(unclosed) else edges


def _kinds(tokens: _Tokens) -> Bytes:
    data, starts, ends = tokens
    opening = data[starts]
    kinds = np.frombuffer(opening.tobytes().translate(_KINDS), np.uint8).copy()
    if (words := np.flatnonzero(kinds == ord("w"))).size:
        kinds[words[_among(_cut(data, starts[words], ends[words]), _CONSTANTS)]] = ord("v")
    dots = np.flatnonzero(opening == ord("."))
    kinds[dots[data[ends[dots] - 1] == ord(".")]] = ord("?")  # NumPy's `...` for items left out
    return kinds


def _cut(data: Bytes, starts: Rows, ends: Rows) -> Array:
    """Ascending stretches of the bytes, as texts."""
    with_gaps = arrays.from_buffers(np.stack((starts, ends), axis=1).ravel(), data)
    return arrays.take(with_gaps, np.arange(0, 2 * len(starts), 2))


def _among(texts: Array, words: list[str]) -> Mask:
    return arrays.values_of(compute().is_in(texts, arrays.from_strings(words)))


def _unescaped(texts: Array, quoted: Mask) -> Array:
    if not (arrays.text_buffers(texts)[1] == ord("\\")).any():
        return texts
    escaped = arrays.from_numpy(quoted & arrays.values_of(compute().match_substring(texts, "\\")))
    codes, distinct = strings.coded(texts.filter(escaped))
    mended = [_ESCAPE.sub(_escaped_letters, text) for text in arrays.to_strings(distinct)]
    return compute().replace_with_mask(
        texts, escaped, arrays.take(arrays.from_strings(mended), codes)
    )


def _escaped_letters(found: re.Match[str]) -> str:
    escape = found[0]
    if escape[1] in "bfnrt/" or (escape[1] == "u" and escape[2:]):
        return str(json.loads(f'"{escape}"'))
    if escape[1] in "\\'\"" or escape[2:]:
        return str(ast.literal_eval(f'"{escape}"'))
    return escape


def _named(tokens: _Tokens, names: Rows, base: Rows) -> tuple[Rows, list[str]]:
    """A code for each entry's field, and the name that each code stands for."""
    keyed = names >= 0
    known = [
        _NAMES.get(name, str(list_shapes.FIRST_PLACE - name))
        for name in range(-1, min(names.min(initial=0), 0) - 1, -1)
    ]
    codes = -1 - names
    if keyed.any():
        keys = (base + names)[keyed]
        of_keys, spelt = strings.coded(tokens.texts(keys, keys))
        places = {name: code for code, name in enumerate(known)}
        recoded = [places.setdefault(name, len(places)) for name in arrays.to_strings(spelt)]
        codes[keyed], known = np.array(recoded)[of_keys], list(places)
    return codes, known


def _with_fields(lists: Lists, values: Array, items: Rows, codes: Rows, names: list[str]) -> Lists:
    fields = {}
    faulty = np.zeros(lists.offsets[-1], bool)
    faulty[items[codes >= MOST_FIELDS]] = True
    for code, name in enumerate(names[:MOST_FIELDS]):
        if (entries := np.flatnonzero(codes == code)).size:
            owners = items[entries]
            faulty[owners[1:][owners[1:] == owners[:-1]]] = True  # an object has the field twice
            places = np.full(len(faulty), -1)
            places[owners] = entries
            fields[name] = values.take(arrays.from_numpy(places, places < 0))
    if not faulty.any():
        return lists._replace(fields=fields)
    bad = lists.any(faulty)
    kept = arrays.from_numpy(np.repeat(~bad, lists.lengths))
    return lists._replace(
        offsets=offsets_of(np.where(bad, 0, lists.lengths)),
        fields={name: cells.filter(kept) for name, cells in fields.items()},
        bad=lists.bad | bad,
    )
