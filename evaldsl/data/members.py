"""The files of one source, each opened as its parts."""

from evaldsl.data import paths
from evaldsl.data.changes import Stamps
from evaldsl.data.dataset import Member
from evaldsl.data.formats.detect import open_parts
from evaldsl.data.formats.part import ReadContext
from evaldsl.data.formats.textfile import TextFile
from evaldsl.data.storage import Location, Spool


def members_of(
    name: str, given: Location, stamps: Stamps, context: ReadContext, spool: Spool
) -> tuple[list[Member], dict[Location, int]]:
    """With the size of each file that holds nothing."""
    if context.several:  # one file need not wait for the import of the CSV reader
        from evaldsl.data.formats.stack import Stack, Template

    members: list[Member] = []
    empty, template, whole, depth = {}, None, given.parsed, paths.base_depth(given)
    for file, stamp in stamps.items():
        path, absolute = file.parsed, file.absolute()
        called = name if path == whole else str(file)
        keys = paths.hive_keys(path.parts[depth:-1])
        if template and (layer := template.layer(TextFile(called, absolute), stamp.size)):
            last = members[-1]
            if isinstance(last.part, Stack) and last.constants == keys and last.part.add(layer):
                members[-1] = last._replace(size=last.size + stamp.size)
            else:
                members.append(Member(Stack(template, layer), keys, stamp.size))
        elif parts := open_parts(called, absolute, context, spool):
            members += [Member(part, keys, stamp.size) for part in parts]
            template = (Template.of(parts[0]) if context.several else None) or template
        else:
            empty[file] = stamp.size
    return members, empty
