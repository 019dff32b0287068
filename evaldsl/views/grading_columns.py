"""Columns in which somebody has marked the model's errors, such as `correct` or `residual`.

A camera that always fails matches the errors just as well, and is the very cause. So the figures
alone never decide: the column must also say what it is, in its name or in a value.
"""

import re

import numpy as np
from numpy.typing import NDArray

from evaldsl.stats.features import Categories, Feature, Quantities, take
from evaldsl.stats.restating import restates

_NAME = re.compile(
    r"correct|wrong|mistake|resid|outcome|result|verdict"
    r"|(?<![a-z])(err|errors?|loss|logloss|diff|delta|hit|match|miss|missed|agrees?)(?![a-z])"
    r"|正确|对错|错误|错判|误判|误报|误检|漏检|漏报|漏判|过杀|一致|结果|误差|残差|损失"
)
_VALUE = re.compile(r"(in)?correct|wrong|missed|f[np]|正确|错判|误判|误报|误检|漏检|漏报|漏判|过杀")
_CAMEL_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")


def grades(feature: Feature, rows: NDArray[np.intp], wrong: NDArray[np.bool_]) -> bool:
    """`wrong` has an entry for each of the `rows`."""
    if not (len(rows) and _says_so(feature)):
        return False
    own = take(feature, rows)
    if isinstance(own, Quantities):
        own = own._replace(values=np.abs(own.values))  # a residual errs at both ends
    return restates(own, Categories("", wrong.view(np.int8), (None, None)))


def _says_so(feature: Feature) -> bool:
    values = feature.values if isinstance(feature, Categories) else ()
    return bool(_NAME.search(_CAMEL_HUMP.sub(" ", feature.name).lower())) or any(
        _VALUE.fullmatch(value.lower()) for value in values if value
    )
