"""Types whose stored values are not what they mean: periods, intervals, durations, float16.

pandas' own types are known by their Arrow metadata, so that reading a file never imports pandas.
"""

import json
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from evaldsl.data import arrays
from evaldsl.data.arrays import Array
from evaldsl.data.cells import strings

# pandas counts these from 1970 as NumPy does. Capitals are the names before pandas 2.2.
_UNITS = {"A": "Y", "H": "h", "T": "m", "min": "m", "S": "s", "L": "ms", "U": "us", "N": "ns"}
_WEEKDAYS = ("SUN", "MON", "TUE", "WED", "THU", "FRI", "SAT")


class PandasType(NamedTuple):
    name: str
    detail: str  # a period's frequency, or the side on which an interval is closed


def pandas_type(kind: Any, metadata: dict[bytes, bytes] | None = None) -> PandasType | None:
    """The pandas extension type: in `kind` once pandas is imported, else in the metadata."""
    kind = kind.value_type if pa.types.is_dictionary(kind) else kind
    if isinstance(kind, pa.ExtensionType):
        name, details = kind.extension_name.encode(), kind.__arrow_ext_serialize__()
    elif metadata:
        name = metadata.get(b"ARROW:extension:name")
        details = metadata.get(b"ARROW:extension:metadata")
    else:
        return None
    if name == b"pandas.period":
        return PandasType("period", json.loads(details)["freq"])
    if name == b"pandas.interval":
        return PandasType("interval", json.loads(details)["closed"])
    return None


def meant_type(kind: Any, special: PandasType | None) -> Any:
    if special:
        return pa.large_string()
    values = kind.value_type if pa.types.is_dictionary(kind) else kind
    return pa.float64() if pa.types.is_duration(values) or pa.types.is_float16(values) else kind


def meant(array: Array, special: PandasType | None) -> Array:
    """The values as a person knows them. An array of any other type is returned as it is."""
    if not special and meant_type(array.type, None) == array.type:
        return array
    array = arrays.whole(array)
    if isinstance(array, pa.DictionaryArray):
        return meant(array.dictionary, special).take(array.indices)
    array = strings.plain(array)
    if special and special.name == "interval":
        return _intervals(array, special.detail)
    nulls = arrays.nulls_of(array)
    values = np.where(nulls, 0, arrays.values_of(array))
    if pa.types.is_duration(array.type):
        return arrays.from_numpy(values / arrays.TICKS_PER_SECOND[array.type.unit], nulls)
    distinct, codes = np.unique(values, return_inverse=True)
    if special:
        written = arrays.from_strings(_periods(distinct, special.detail))
        return written.take(arrays.from_numpy(codes, nulls))
    # The shortest decimal that gives the float16, so that a stored 0.1 is at least 0.1.
    with np.errstate(invalid="ignore"):
        shortest = np.where(
            distinct == np.rint(distinct), distinct, distinct.astype(str).astype(float)
        )
    return arrays.from_numpy(shortest[codes], nulls)


def _intervals(array: Array, closed: str) -> Array:
    opening = "[" if closed in ("left", "both") else "("
    closing = "]" if closed in ("right", "both") else ")"
    ends = (arrays.to_strings(strings.as_text(meant(end, None))) for end in array.flatten())
    return arrays.from_strings(
        [left and f"{opening}{left}, {right}{closing}" for left, right in zip(*ends, strict=True)]
    )


def _periods(ordinals: NDArray[np.int64], frequency: str) -> list[str]:
    """The values as text, spelt as pandas prints them."""
    unit, _, anchor = frequency.lstrip("0123456789").partition("-")
    if unit in ("Q", "QE"):
        return [f"{1970 + ordinal // 4}Q{ordinal % 4 + 1}" for ordinal in ordinals.tolist()]
    if unit == "W":
        # Week 0 ends in the week that starts on Sunday, 28 December 1969.
        ends = np.datetime64("1969-12-28") + 7 * ordinals + _WEEKDAYS.index(anchor or "SUN")
        return [f"{first}/{last}" for first, last in zip(ends - 6, ends, strict=True)]
    if unit == "B":
        return list(map(str, np.busday_offset(np.zeros(1, "datetime64[D]"), ordinals)))
    unit = _UNITS.get(unit, unit.removesuffix("E"))
    moments = ordinals.astype(f"datetime64[{unit}]")
    moments = moments.astype("datetime64[m]") if unit == "h" else moments
    return [str(moment).replace("T", " ") for moment in moments]
