"""The setting `images`: a path with columns in braces."""

import re

from evaldsl.base.addresses import scheme_of
from evaldsl.checker.names import mistake
from evaldsl.ir.spec import ImagePattern
from evaldsl.messages import msg
from evaldsl.syntax import tree
from evaldsl.syntax.document import path_in


def image_pattern(written: tree.String) -> ImagePattern:
    pieces = re.split(r"\{([^{}]+)\}", written.value.replace("\\", "/"))
    texts, columns = pieces[::2], pieces[1::2]
    if not columns or any(brace in text for text in texts for brace in "{}"):
        cause = msg("`images` takes a path with the name of a column in braces")
        hint = msg("write {code}", code='images = "photos/{filename}"')  # code
        raise mistake("type", cause, hint, written.span)
    if scheme_of(written.value):
        cause = msg("`images` reads only a folder on this machine")
        raise mistake("type", cause, msg("copy the images to one"), written.span)
    above, slash, start = texts[0].rpartition("/")
    folder = path_in(written.replace(value=above + slash or "."))
    return ImagePattern(folder, (start, *texts[1:]), tuple(columns))
