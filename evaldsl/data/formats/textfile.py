"""A text file, perhaps compressed, as a run of bytes that can be cut into blocks of whole rows."""

import codecs
from collections.abc import Callable, Iterator, Sequence
from functools import partial, reduce
from typing import NamedTuple

from evaldsl.base.diagnostics import DataError
from evaldsl.data import problems
from evaldsl.data.formats.compression import unpacked
from evaldsl.data.formats.rewriting import Rewrite, rewritten
from evaldsl.data.storage import Location
from evaldsl.data.storage.store import NativeFile
from evaldsl.messages import msg

_CHUNK_BYTES = 1 << 20


class Block(NamedTuple):
    """Whole rows. Where the file has no random access, the block carries its bytes."""

    start: int
    end: int
    last: bool
    content: bytes | None = None
    # Raised by the reader and not by the cutter, so that an error in an earlier row comes first.
    failure: DataError | None = None
    is_streamed: bool = False  # it was found by reading all before it


def last_line_end(content: bytes) -> int:
    """The position after the last line end, or 0. A final `\\r` may be half of one."""
    feed = content.rfind(b"\n")
    return max(feed, content.rfind(b"\r", feed + 1, len(content) - 1)) + 1


def count_lines(content: bytes) -> int:
    feeds = content.count(b"\n")
    return feeds + content.count(b"\r") - content.count(b"\r\n") if b"\r" in content else feeds


class TextFile(NamedTuple):
    """Positions count the bytes after unpacking, recoding to UTF-8 and rewriting."""

    name: str
    location: Location
    compression: str | None = None
    recoded_from: str | None = None
    rewrites: tuple[Rewrite, ...] = ()

    @property
    def seekable(self) -> bool:
        return not (self.compression or self.recoded_from or self.rewrites)

    def chunks(self, start: int = 0, size: int = _CHUNK_BYTES) -> Iterator[tuple[bytes, float]]:
        """The bytes from `start` on, and the share of the file that has been read."""
        skipped = 0 if self.seekable else start
        recoded = self._recoded(self._unpacked(start - skipped, size))
        for chunk, share in reduce(rewritten, self.rewrites, recoded):
            if len(chunk) > skipped:
                yield chunk[skipped:], share
            skipped = max(0, skipped - len(chunk))

    def head(self, size: int, start: int = 0) -> bytes:
        content = bytearray()
        for chunk, _ in self.chunks(start, size):
            content += chunk
            if len(content) >= size:
                break
        return bytes(content[:size])

    def rewritten(self, rewrite: Rewrite) -> "TextFile":
        return self._replace(rewrites=(*self.rewrites, rewrite))

    def content(self, block: Block) -> bytes:
        if block.failure:
            raise block.failure
        if block.content is not None:
            return block.content
        with self.location.open() as file:
            file.seek(min(block.start, file.size()))
            content: bytes = file.read(block.end - block.start)
        if len(content) < block.end - block.start:
            cause = msg("{file} became shorter while it was read", file=self.name)
            raise problems.problem("bad-file", cause, msg("wait until it is complete"), self.name)
        return content

    def blocks_at_line_ends(self, start: int, size: int) -> Iterator[tuple[Block, float]]:
        """Blocks of a seekable file, found without reading it."""
        with self.location.open() as file:
            total = file.size()
            file.seek(min(max(start, total - 4096), total))
            filled = file.tell() + len(file.read().rstrip())
            # The first block is small, because it is also read alone, as a sample.
            step = max(size // 8, 1)
            while start < total:
                end = _line_end_from(file, min(start + step - 1, total))
                end = total if end >= filled else end
                yield Block(start, end, end == total), end / total
                start, step = end, size

    def blocks(
        self, start: int, size: int, cut: Callable[[bytes], int]
    ) -> Iterator[tuple[Block, float]]:
        """Blocks found by reading. `cut` gives the end of the last whole row, or 0."""
        pending: list[bytes] = []
        held, enough, share = 0, size, 0.0
        try:
            for chunk, share in self.chunks(start, size):
                # Blank lines at the end stay with the last row, so that it is known to be the last.
                if held >= enough + 4096 * chunk.isspace():
                    content = b"".join(pending)
                    end = cut(content)
                    if not end and held > problems.MOST_ROW_BYTES:
                        yield Block(start, start + held, False, content), share
                        raise problems.row_too_long(self.name, self.lines_at([start])[0])
                    if end:
                        yield self._block(start, content, end, last=False), share
                    start, pending, held = start + end, [content[end:]], held - end
                    # Waiting for twice the bytes keeps a long row from taking quadratic time.
                    enough = size if end else min(2 * held, problems.MOST_ROW_BYTES + 1)
                pending.append(chunk)
                held += len(chunk)
        except DataError as failure:
            yield Block(start, start, True, failure=failure), share
            return
        yield self._block(start, b"".join(pending), held, last=True), 1.0

    def _block(self, start: int, content: bytes, size: int, last: bool) -> Block:
        carried = None if self.seekable else content[:size]
        return Block(start, start + size, last, carried, is_streamed=True)

    def start_of(self, line: int, start: int) -> int | None:
        """The position of a physical line, where the one at `start` is the first."""
        for block, _ in self.blocks(start, _CHUNK_BYTES >> 4, last_line_end):
            lines = self.content(block).splitlines(keepends=True)
            if line <= len(lines):
                return block.start + sum(map(len, lines[: line - 1]))
            line -= len(lines)
        return None

    def lines_at(self, positions: Sequence[int]) -> list[int]:
        """The physical line of each position, counting from 1."""
        lines: dict[int, int] = {}
        ahead = sorted(set(positions), reverse=True)
        line, done, previous = 1, 0, b""
        for chunk, _ in self.chunks():
            line -= previous == b"\r" and chunk.startswith(b"\n")
            counted_to = 0
            while ahead and ahead[-1] <= done + len(chunk):
                line += count_lines(chunk[counted_to : ahead[-1] - done])
                counted_to = ahead[-1] - done
                lines[ahead.pop()] = line
            if not ahead:
                break
            line += count_lines(chunk[counted_to:])
            done, previous = done + len(chunk), chunk[-1:]
        return [lines.get(position, line) for position in positions]

    def _unpacked(self, start: int, size: int) -> Iterator[tuple[bytes, float]]:
        with self.location.open() as file:
            total = file.size() or 1
            file.seek(min(start, file.size()))
            chunks = iter(partial(file.read, size), b"")
            if self.compression:
                chunks = unpacked(self.name, file, self.compression, size)
            for chunk in chunks:
                # Unpacking reads ahead, and only the last block may claim to be done.
                yield chunk, min(file.tell() / total, 0.999)

    def _recoded(self, chunks: Iterator[tuple[bytes, float]]) -> Iterator[tuple[bytes, float]]:
        if not self.recoded_from:
            yield from chunks
            return
        decoder = codecs.getincrementaldecoder(self.recoded_from)()
        line = 1
        try:
            for chunk, share in chunks:
                recoded = decoder.decode(chunk).encode()
                line += recoded.count(b"\n")
                yield recoded, share
            decoder.decode(b"", final=True)
        except UnicodeError as cause:
            if isinstance(cause, UnicodeDecodeError):
                line += cause.object[: cause.start].decode(self.recoded_from, "ignore").count("\n")
            raise problems.wrong_encoding(self.name, self.recoded_from, line) from None


def _line_end_from(file: NativeFile, position: int) -> int:
    """After the next line end; or further than a row may be long, which the reader refuses."""
    file.seek(position)
    content, size = b"", 512
    while len(content) <= problems.MOST_ROW_BYTES + 1 and (chunk := file.read(size)):
        content += chunk
        feed: int = content.find(b"\n")
        end: int = content.find(b"\r", 0, (len(content) if feed < 0 else max(feed, 1)) - 1)
        if end >= 0 or feed >= 0:
            return position + (end if end >= 0 else feed) + 1
        size *= 2
    return position + len(content)
