"""Why a metric is undefined, where several have the same reason."""

from evaldsl.messages import Message, msg


def no_row(where: Message) -> Message:
    # Translators: {where} is empty, or a phrase such as " in `night`", here and in all reasons.
    return msg("there is no row{where}", where=where)


def no_weight(where: Message) -> Message:
    return msg("the rows{where} have no weight", where=where)


def none_truly(where: Message, label: str) -> Message:
    return msg("no row{where} is truly {label}", where=where, label=label)


def all_truly(where: Message, label: str) -> Message:
    return msg("every row{where} is truly {label}", where=where, label=label)
