"""What Windows leaves to each program. Nothing here is called on another system."""

import ctypes
from typing import Any

_STANDARD_OUTPUT, _STANDARD_ERROR = -11, -12
_VIRTUAL_TERMINAL_PROCESSING = 4


def kernel32() -> Any:
    return ctypes.WinDLL("kernel32")  # type: ignore[attr-defined, unused-ignore]


def enable_colours() -> None:
    """The classic console shows ANSI colours only once it is asked to."""
    system = kernel32()
    system.GetStdHandle.restype = ctypes.c_void_p
    for stream in (_STANDARD_OUTPUT, _STANDARD_ERROR):
        handle, mode = ctypes.c_void_p(system.GetStdHandle(stream)), ctypes.c_ulong()
        if system.GetConsoleMode(handle, ctypes.pointer(mode)):
            system.SetConsoleMode(handle, mode.value | _VIRTUAL_TERMINAL_PROCESSING)


def command_line() -> str:
    """As the shell passed it on, with the quotes that `sys.argv` has lost."""
    get = kernel32().GetCommandLineW
    get.restype = ctypes.c_wchar_p
    return str(get())
