"""Cells as numbers: by a plain cast where that works, and forgivingly where it does not."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from evaldsl.data import arrays
from evaldsl.data.arrays import NO_ROWS, Array, Bytes, Rows
from evaldsl.data.cells import strings
from evaldsl.data.cells.conventions import Clue, Convention
from evaldsl.data.cells.label_lists import are_missing
from evaldsl.data.cells.shapes import Shapes, shape_of, without_value
from evaldsl.data.source import Numbers

Floats = NDArray[np.floating[Any]]
UNSEEN = Clue("unseen", "point")

_ROUGHLY = r"(?i)^[\s\pZ]*([-+−]?[9.,][-+9.,e%'’\s\pZ]*|[-+]?inf(inity)?|true|false)[\s\pZ]*$"
_WORDS = {"true": 1.0, "false": 0.0} | {
    sign + word: float(sign + word) for sign in ("", "+", "-") for word in ("inf", "infinity")
}
_MARKS: dict[Convention, tuple[str, str]] = {"point": (".", ","), "comma": (",", ".")}


class _Recipe(NamedTuple):
    """How to respell cells of one shape so that Arrow parses them."""

    kept: tuple[int, ...]  # positions of bytes, and -1 for a minus sign
    mark: int | None  # the place of the decimal mark among the kept
    suffix: bytes
    grouped_from: int | None  # the first digit, if digits are grouped; it cannot be 0


def numbers_of(
    array: Array, settled: Convention | None, missing: frozenset[str]
) -> tuple[Numbers, list[Clue]]:
    if not isinstance(array, pa.DictionaryArray):
        array = strings.plain(array)
    if strings.is_number(array.type):
        return Numbers(_stored(array, missing), NO_ROWS), []
    if isinstance(array, pa.DictionaryArray) and not arrays.is_text(array.type.value_type):
        return numbers_of(strings.plain(array), settled, missing)
    if pa.types.is_decimal(array.type):
        return _parsed(strings.as_text(array), None, missing)[0], []
    if not isinstance(array, pa.DictionaryArray):
        return _parsed(strings.as_text(array), settled, missing)
    codes, texts = used_codes(array)
    distinct, clues = _parsed(texts, settled, missing)
    return Numbers(distinct.values[codes], rows_among(codes, distinct.bad)), spread(clues, codes)


def has_huge(values: Floats) -> bool:
    """From 2⁵³ up, a float does not hold every whole number."""
    if not len(values):
        return False
    return bool(np.fmax.reduce(values) >= 2**53 or np.fmin.reduce(values) <= -(2**53))


def whole_differences(left: Array, right: Array, rounded: Floats) -> Floats:
    """Corrects `rounded` where both cells spell whole numbers, such as times in nanoseconds."""
    compute = arrays.compute()
    sides = []
    for texts in map(compute.utf8_trim_whitespace, (left, right)):
        is_whole = compute.match_substring_regex(texts, r"^-?[0-9]{1,37}$")
        sides.append(compute.if_else(is_whole, texts, None).cast(pa.decimal128(37)))
    exact = compute.subtract(*sides).cast(pa.float64())
    return np.where(arrays.nulls_of(exact) | np.isnan(rounded), rounded, arrays.values_of(exact))


def marks_proved(column: Iterable[str]) -> set[Convention]:
    """The decimal marks that a few cells prove. None if commas in them also do other work."""
    proved: set[Convention] = set()
    for cell in column:
        if len(cell) > 40 or not re.search(r"\d[.,]\d", cell):
            continue
        written = cell.encode()
        readings = {
            name
            for name in _MARKS
            if (recipe := _recipe(shape_of(written), name))
            and (recipe.grouped_from is None or written[recipe.grouped_from] != ord("0"))
        }
        if not readings:
            return set()
        proved |= readings if len(readings) == 1 else set()
    return proved


def used_codes(array: Array) -> tuple[NDArray[np.integer[Any]], Array]:
    """Like `strings.coded`, without the values that no row has: they must settle nothing."""
    codes, texts = strings.coded(array)
    used = np.zeros(len(texts), bool)
    used[codes] = True
    if used.all():
        return codes, texts
    return (np.cumsum(used) - 1)[codes], arrays.take(texts, used.nonzero()[0])


def rows_among(codes: NDArray[np.integer[Any]], chosen: Rows) -> Rows:
    return np.isin(codes, chosen).nonzero()[0] if len(chosen) else NO_ROWS


def spread(clues: list[Clue], codes: NDArray[np.integer[Any]]) -> list[Clue]:
    """Clues about a dictionary's values as clues about the rows that have them."""
    return [
        clue._replace(row=int(np.argmax(codes == clue.row)))
        if clue.strength in ("assumed", "default")
        else clue
        for clue in clues
    ]


def _stored(array: Array, missing: frozenset[str]) -> Floats:
    values = arrays.values_of(array)
    if values.dtype not in (np.float32, np.float64):
        values = values.astype(np.float32 if values.dtype == np.float16 else np.float64)
    if array.null_count:
        values = np.where(arrays.nulls_of(array), np.nan, values)
    for word in missing:
        if re.fullmatch(r"-?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?|-?inf", word):
            values = np.where(values == float(word), np.nan, values)
    return values


def _parsed(
    texts: Array, settled: Convention | None, missing: frozenset[str]
) -> tuple[Numbers, list[Clue]]:
    if settled is None and (floats := _cast(texts)) is not None:
        has_points = (arrays.text_buffers(texts)[1] == ord(".")).any()
        return Numbers(_stored(floats, missing), NO_ROWS), [UNSEEN] if has_points else []
    values, clues = _forgivingly(texts, settled)
    unread = np.isnan(values).nonzero()[0]
    if len(unread):
        unread = unread[~without_value(arrays.take(texts, unread))]
    if missing and len(unread):
        unread = unread[~declared_missing(arrays.take(texts, unread), missing)]
    return Numbers(_stored(arrays.from_numpy(values), missing), unread), clues


def declared_missing(texts: Array, missing: frozenset[str]) -> arrays.Mask:
    codes, labels = strings.labels_of(texts, missing)
    return are_missing(labels).take(codes)


def _cast(texts: Array) -> Array | None:
    offsets, data = arrays.text_buffers(texts)
    # A cast that fails still visits every cell, and slowly, so look before trying.
    if data.tobytes().translate(None, b"0123456789.+-eE"):
        return None
    try:
        return arrays.from_buffers(offsets, data, np.diff(offsets) == 0).cast(pa.float64())
    except pa.ArrowInvalid:
        return None


def _forgivingly(texts: Array, settled: Convention | None) -> tuple[Floats, list[Clue]]:
    values = np.full(len(texts), np.nan)
    shapes = Shapes(texts)
    proved: set[Convention] = set()
    doubtful: list[tuple[bytes, Rows]] = []
    for shape, rows in shapes.matching(_ROUGHLY):
        if (word := shape.decode().strip().lower()) in _WORDS:
            values[rows] = _WORDS[word]
            continue
        letters = shapes.letters(rows, len(shape))
        point, comma = _recipe(shape, "point"), _recipe(shape, "comma")
        if point and point == comma:
            fits = _fits(point, letters)
            values[rows[fits]] = _respelt(point, letters[fits])
            continue
        fitting = {name: _fits(_recipe(shape, name), letters) for name in _MARKS}
        both = fitting["point"] & fitting["comma"]
        for name, fits in fitting.items():
            if (recipe := _recipe(shape, name)) and (only := fits & ~both).any():
                values[rows[only]] = _respelt(recipe, letters if only.all() else letters[only])
                proved.add(name)
        if both.any():
            doubtful.append((shape, rows[both]))
    chosen = settled or ("comma" if proved == {"comma"} else "point")
    clues = [Clue("proved", name) for name in proved]
    for shape, rows in doubtful:
        if recipe := _recipe(shape, chosen):
            values[rows] = _respelt(recipe, shapes.letters(rows, len(shape)))
            clues.append(Clue("assumed" if b"," in shape else "default", chosen, int(rows[0])))
    return values, clues


@lru_cache(maxsize=4096)
def _recipe(shape: bytes, convention: Convention) -> _Recipe | None:
    mark, separator = _MARKS[convention]
    text = shape.decode()
    found = re.fullmatch(
        rf"\s*(?P<sign>[-+−]?)(?=[{mark}]?9)"
        rf"(?P<whole>9*|9{{1,3}}(?P<group>[{separator}'’\s])999(?:(?P=group)999)*)"
        rf"(?P<part>[{mark}]9*)?(?:(?P<power>[eE][-+]?9+)|\s*(?P<percent>%))?\s*",
        text,
    )
    if not found:
        return None

    def positions(name: str) -> range:
        start, end = found.span(name)
        return range(len(text[:start].encode()), len(text[:end].encode()))

    sign = list(positions("sign")[:1]) if found["sign"] in ("-", "−") else []
    whole = [at for at in positions("whole") if shape[at] == ord("9")]
    return _Recipe(
        kept=(*(-1 for _ in sign), *whole, *positions("part"), *positions("power")),
        mark=len(sign) + len(whole) if found["part"] else None,
        # Dividing by 100 would round twice, and 85.3% would differ from 0.853.
        suffix=b"e-2" if found["percent"] else b"",
        grouped_from=whole[0] if found["group"] else None,
    )


def _fits(recipe: _Recipe | None, letters: Bytes) -> arrays.Mask:
    if recipe is None or recipe.grouped_from is None:
        return np.full(len(letters), recipe is not None)
    return np.not_equal(letters[:, recipe.grouped_from], ord("0"))


def _respelt(recipe: _Recipe, letters: Bytes) -> Floats:
    kept = len(recipe.kept)
    width = kept + len(recipe.suffix)
    spelling = np.empty((len(letters), width), np.uint8)
    spelling[:, :kept] = letters[:, recipe.kept]
    spelling[:, kept:] = list(recipe.suffix)
    if recipe.kept[0] < 0:
        spelling[:, 0] = ord("-")
    if recipe.mark is not None:
        spelling[:, recipe.mark] = ord(".")
    offsets = np.arange(len(letters) + 1, dtype=np.int64) * width
    return arrays.values_of(arrays.from_buffers(offsets, spelling.ravel()).cast(pa.float64()))
