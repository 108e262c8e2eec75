"""Makes gdb at home in a JVM that uses Spindle. docs/debugging.md is the manual.

    gdb -p PID -x native/gdb/spindle.py
    gdb JAVA CORE -x native/gdb/spindle.py

Nothing here writes to the process or calls a function in it.
"""

import os
import sys

import gdb

_HERE = os.path.dirname(os.path.abspath(__file__))
sys.dont_write_bytecode = True
sys.path.insert(0, _HERE)

import spindle_epoll
import spindle_symbols

# The JVM takes the first four in normal running: for null checks, safepoints and the like. A real
# crash still stops gdb, at the JVM's abort(). NIO interrupts a blocked thread with SIG62.
_JVM_SIGNALS = "SIGSEGV SIGBUS SIGFPE SIGILL SIGPIPE SIGXFSZ SIGQUIT SIGUSR2 SIG62"


class _Command(gdb.Command):
    """A function as a command. Its docstring is the help, and its parameters are the arguments."""

    def __init__(self, name, function, completer=gdb.COMPLETE_EXPRESSION):
        self.__doc__ = function.__doc__.replace("\n    ", "\n").strip()
        self._name, self._function = name, function
        super().__init__(name, gdb.COMMAND_STATUS, completer)

    def invoke(self, text, from_tty):
        self.dont_repeat()
        arguments = gdb.string_to_argv(text)
        if len(arguments) > self._function.__code__.co_argcount:
            raise gdb.GdbError(f"too many arguments; see `help {self._name}`")
        try:
            self._function(*arguments)
        except (gdb.error, OSError) as e:
            raise gdb.GdbError(f"{self._name}: {e}") from None


class _Prefix(gdb.Command):
    """Look into a JVM that uses Spindle."""

    def __init__(self):
        super().__init__("spindle", gdb.COMMAND_STATUS, prefix=True)


_Prefix()
_Command("spindle symbols", spindle_symbols.load, gdb.COMPLETE_FILENAME)
_Command("spindle loops", spindle_epoll.loops)
_Command("spindle events", spindle_epoll.events)
_Command("spindle watches", spindle_epoll.watches)

gdb.execute(f"handle {_JVM_SIGNALS} nostop noprint pass", to_string=True)
gdb.execute("set breakpoint pending on")
gdb.execute("set print thread-events off")
gdb.execute("directory " + spindle_symbols.quoted(os.path.dirname(_HERE)), to_string=True)
if gdb.selected_inferior().pid:
    try:
        spindle_symbols.load()
    except gdb.GdbError as problem:
        print(problem, file=sys.stderr)
