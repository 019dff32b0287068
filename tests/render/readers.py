"""Reading reports back as their consumers would."""

import re
from html.parser import HTMLParser
from urllib.parse import unquote

from markdown_it import MarkdownIt

_VOID = {"meta", "br"}


class Page(HTMLParser):
    """The tags and the text of some HTML. Tags must nest."""

    def __init__(self, html):
        super().__init__()
        self.tags, self.texts, self.rows, self._open = [], [], [], []
        self.feed(html)
        self.close()
        assert not self._open

    def handle_starttag(self, tag, attrs):
        self.tags.append((tag, dict(attrs)))
        if tag not in _VOID:
            self._open.append(tag)
        if tag == "tr":
            self.rows.append([])
        elif tag in ("td", "th"):
            self.rows[-1].append("")

    def handle_endtag(self, tag):
        assert self._open.pop() == tag

    def handle_data(self, data):
        self.texts.append((tuple(self._open), data))
        if "td" in self._open or "th" in self._open:
            self.rows[-1][-1] += data

    @property
    def text(self):
        return self.text_outside("style")

    def text_outside(self, tag):
        return "".join(text for parents, text in self.texts if tag not in parents)

    @property
    def names(self):
        return {tag for tag, _ in self.tags}

    def find(self, tag, class_=None):
        found = [attrs for name, attrs in self.tags if name == tag]
        return [a for a in found if class_ is None or class_ in a.get("class", "").split()]


def read_markdown(markdown):
    return Page(MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(markdown))


def workflow_commands(log):
    """What GitHub's runner would obey, as (command, properties, message)."""
    assert "##[" not in log
    commands = []
    for line in log.splitlines():
        if line.lstrip().startswith("::"):
            name, listed, message = re.fullmatch(r"::(\w+) (.*?)::(.*)", line).groups()
            pairs = (pair.split("=", 1) for pair in listed.split(","))
            commands.append((name, {key: unquote(v) for key, v in pairs}, unquote(message)))
    return commands
