"""Compressed files, unpacked member by member so that every byte is accounted for.

The ready-made readers would not do. `lzma.open` ends in silence at a damaged second member, and
Arrow's refuse padded gzip, empty bzip2 members and zstd's long windows.
"""

import re
import sys
import zlib
from collections.abc import Iterator
from typing import Any

from evaldsl.data import problems
from evaldsl.data.storage.store import NativeFile
from evaldsl.messages import msg

_READ_BYTES = 1 << 18
_SIGNATURES = {
    "gzip": rb"\x1f\x8b",
    "bz2": rb"BZh.(?:1AY&SY|\x17rE8P\x90)",
    "xz": rb"\xfd7zXZ\0",
    "zstd": rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18",  # pzstd starts with a skippable frame
}
_UNSUPPORTED = {
    "LZ4": rb"\x04\x22\x4d\x18",
    "Snappy": rb"\xff\x06\0\0sNaPpY|\x82SNAPPY\0",
    "LZO": rb"\x89LZO\0",
    "compress (.Z)": rb"\x1f\x9d",  # code
    "7-Zip": rb"7z\xbc\xaf\x27\x1c",
    "RAR": rb"Rar!\x1a\x07",
    "tar": rb"(?s:.){257}ustar(?:\0|  \0)",
}
_PADDED = ("gzip", "xz")  # their own tools pass over zeros after a member


def compression_of(head: bytes) -> str | None:
    return next((name for name, start in _SIGNATURES.items() if re.match(start, head)), None)


def refuse_unsupported(file: str, head: bytes) -> None:
    """For the start of a file, after any unpacking."""
    if b"\0" not in head[:512] and head[:1] not in b"\x04\x1f":
        return
    for kind, start in (_UNSUPPORTED | _SIGNATURES).items():
        if re.match(start, head):
            cause = msg(
                "{file} holds data packed with {kind}, which is unsupported: "
                "only one layer of gzip, bzip2, xz or zstd is unpacked",
                file=file,
                kind=kind,
            )
            raise problems.problem("bad-file", cause, msg("unpack it first"), file)


def unpacked(name: str, file: NativeFile, compression: str, size: int) -> Iterator[bytes]:
    """Chunks of at most `size` bytes."""
    packed = file.read(_READ_BYTES)
    while packed:
        member, fault = _decompressor(name, compression)
        while not member.eof:
            try:
                chunk = member.decompress(packed, size)
            except fault as cause:
                raise problems.damaged(name, compression, cause) from None
            # zlib hands back the input that it had no room for, and the others keep it.
            packed = getattr(member, "unconsumed_tail", b"")
            if chunk:
                yield chunk
            elif not member.eof and not (packed := packed or file.read(_READ_BYTES)):
                raise problems.damaged(name, compression, msg("it ends too early"))
        padding = b"\0" if compression in _PADDED else b""
        packed = member.unused_data.lstrip(padding)
        while not packed and (more := file.read(_READ_BYTES)):
            packed = more.lstrip(padding)


def _decompressor(name: str, compression: str) -> tuple[Any, type[Exception]]:
    """For one member, with the error that it raises. A Python may be built without some."""
    try:
        if compression == "gzip":
            return zlib.decompressobj(16 + zlib.MAX_WBITS), zlib.error
        if compression == "bz2":
            import bz2

            return bz2.BZ2Decompressor(), OSError
        if compression == "xz":
            import lzma

            return lzma.LZMADecompressor(lzma.FORMAT_XZ), lzma.LZMAError
        if sys.version_info >= (3, 14):
            from compression import zstd
        else:
            from backports import zstd
    except ImportError as lack:
        cause = msg(
            "{file} is packed with {kind}, which is unsupported here: "
            "this Python has no module `{module}`",
            file=name,
            kind=compression,
            module=lack.name or compression,
        )
        raise problems.problem("bad-file", cause, msg("unpack it first"), name) from None
    window = zstd.DecompressionParameter.window_log_max
    return zstd.ZstdDecompressor(options={window: window.bounds()[1]}), zstd.ZstdError
