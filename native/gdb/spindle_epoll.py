"""The commands that show epoll: who waits, what a wait returned, and what is watched."""

import collections
import glob
import os
import re
import socket
import struct

import gdb

from spindle_symbols import live_proc, read_memory

# From linux/eventpoll.h. They are the same on every architecture.
_BITS = {
    0x1: "IN",
    0x2: "PRI",
    0x4: "OUT",
    0x8: "ERR",
    0x10: "HUP",
    0x40: "RDNORM",
    0x80: "RDBAND",
    0x100: "WRNORM",
    0x200: "WRBAND",
    0x400: "MSG",
    0x2000: "RDHUP",
    1 << 28: "EXCLUSIVE",
    1 << 29: "WAKEUP",
    1 << 30: "ONESHOT",
    1 << 31: "ET",
}
_TCP_STATES = (
    "? ESTABLISHED SYN_SENT SYN_RECV FIN_WAIT1 FIN_WAIT2 TIME_WAIT CLOSE CLOSE_WAIT LAST_ACK "
    "LISTEN CLOSING"
).split()
# As in Poller: any other token holds a generation in its high half and a descriptor in its low.
_WAKER = 2**64 - 1
_WAITS = ("shim_epoll_wait", "shim_epoll_pwait2")
_LIBC_FRAMES = 4
_USUAL_CAPACITY = 1024

# `ready` is how many events the call has just returned, and None if it has not.
_Wait = collections.namedtuple("_Wait", "epoll events capacity ready")
# `inode` is 0 where the kernel is too old to say.
_Entry = collections.namedtuple("_Entry", "fd bits token inode")


def loops():
    """List the threads that are waiting on epoll in Spindle, with their event arrays.
    Usage: spindle loops
    A loop that is running a callback is not waiting, and so is not listed.
    """
    rows = [
        (thread.num, thread.ptid[1], thread.name or "", _known(wait.epoll), f"{wait.events:#x}")
        for thread, wait in _waiting()
    ]
    _table(("Thread", "LWP", "Name", "Epoll", "Events"), rows, "No thread is waiting on epoll.")


def events(address=None, count=None):
    """Print an array of struct epoll_event, with named bits.
    Usage: spindle events [ADDRESS [COUNT]]
    Without ADDRESS, it is the array that the selected thread is waiting to fill. Without COUNT, it
    prints what the wait has just returned, or else every entry that earlier waits have left.
    """
    limit, ready = _USUAL_CAPACITY, None
    if address:
        start = _address(gdb.parse_and_eval(address))
        ready = int(gdb.parse_and_eval(count)) if count else None
    else:
        wait = _wait() if gdb.selected_thread() else None
        if not wait:
            raise gdb.GdbError(
                "this thread is not waiting on epoll; pick a thread or an ADDRESS from "
                "`spindle loops`"
            )
        start, limit, ready = wait.events, wait.capacity, wait.ready
    size, data = _layout()
    rows = []
    for index in range(limit if ready is None else ready):
        entry = read_memory(start + index * size, size)
        (bits,), (token,) = struct.unpack_from("<I", entry), struct.unpack_from("<Q", entry, data)
        if ready is None and not bits:
            break
        rows.append((index, _named(bits), f"{token:#018x}", _meaning(token)))
    if ready is None and rows:
        print("Left by earlier waits: the latest wrote from entry 0, and the rest may be older.")
    _table(("Entry", "Events", "Token", "Watch"), rows, "No events.")


def watches(epoll=None):
    """List the descriptors that each loop watches, as the kernel has them.
    Usage: spindle watches [EPOLL]
    EPOLL is the descriptor of one epoll instance, which need not be a loop's.
    """
    proc = live_proc()
    if not proc:
        raise gdb.GdbError(
            "only the kernel knows what is watched, so this needs a live process on this machine; "
            "in a core, `spindle loops` and `spindle events` show the latest events"
        )
    instances = sorted(
        int(os.path.basename(link))
        for link in glob.glob(f"{proc}/fd/*")
        if os.readlink(link) == "anon_inode:[eventpoll]"
    )
    if epoll:
        chosen = int(gdb.parse_and_eval(epoll))
        if chosen not in instances:
            raise gdb.GdbError(f"descriptor {chosen} is not an epoll instance")
        instances = [chosen]
    waiters = {wait.epoll: thread for thread, wait in _waiting()}
    sockets = _sockets(proc)
    shown = False
    for fd in instances:
        entries = _entries(f"{proc}/fdinfo/{fd}")
        # The others belong to the JDK's selectors and pollers.
        if not (epoll or fd in waiters or any(entry.token == _WAKER for entry in entries)):
            continue
        shown = True
        waiter = f", on which thread {waiters[fd].num} waits" if fd in waiters else ""
        print(f"epoll {fd}{waiter}")
        rows = [
            (entry.fd, _named(entry.bits), f"{entry.token:#018x}", _what(entry, proc, sockets))
            for entry in entries
        ]
        _table(("Fd", "Events", "Token", "What"), rows, "Nothing is watched.")
    if not shown:
        print("No loop is open.")


def _waiting():
    """Returns each thread that is in one of the shim's waits, with that wait."""
    if not gdb.selected_thread():
        raise gdb.GdbError("there is no process or core file")
    selected, frame = gdb.selected_thread(), gdb.selected_frame()
    found = []
    try:
        for thread in sorted(gdb.selected_inferior().threads(), key=lambda each: each.num):
            thread.switch()
            wait = _wait()
            if wait:
                found.append((thread, wait))
    finally:
        selected.switch()
        frame.select()
    return found


def _wait():
    top = frame = gdb.newest_frame()
    while frame.name() not in _WAITS:
        frame = frame.older()
        if not frame or frame.level() > _LIBC_FRAMES:
            return None
    # The optimiser drops the arguments once they are passed on, but the kernel keeps the registers.
    wait = _system_call(top) if frame != top else None
    if wait:
        return wait
    values = [frame.read_var(name) for name in ("epoll", "events", "capacity")]
    return None if any(v.is_optimized_out for v in values) else _Wait(*map(int, values), None)


def _system_call(frame):
    """Returns the epoll_pwait or epoll_pwait2 that a thread is in, by its registers, or None."""

    def register(name):
        return int(frame.read_register(name))

    if "x86-64" in frame.architecture().name():
        if register("orig_rax") not in (281, 441):
            return None
        ready = register("rax") if register("rax") > 0 else None
        return _Wait(register("edi"), register("rsi"), register("edx"), ready)
    if register("x8") not in (22, 441):
        return None
    # On aarch64 x0 holds first the descriptor and then the result, with no sign of which.
    return _Wait(None, register("x1"), register("x2"), None)


def _layout():
    """Returns the size of an epoll_event and the offset of its data. Only x86-64 packs it."""
    try:
        event = gdb.lookup_type("struct epoll_event")
        return event.sizeof, event["data"].bitpos // 8
    except gdb.error:
        return (12, 4) if "x86-64" in gdb.selected_inferior().architecture().name() else (16, 8)


def _address(value):
    is_object = value.type.strip_typedefs().code in (gdb.TYPE_CODE_ARRAY, gdb.TYPE_CODE_STRUCT)
    return int(value.address if is_object else value)


def _named(bits):
    names = [name for bit, name in _BITS.items() if bits & bit]
    unknown = bits & ~sum(_BITS)
    return "|".join(names + [hex(unknown)] * bool(unknown)) or "0"


def _meaning(token):
    return "waker" if token == _WAKER else f"fd {token & 0xFFFFFFFF}, generation {token >> 32}"


def _known(value):
    return "?" if value is None else value


def _entries(fdinfo):
    line = r"tfd:\s*(\d+) events:\s*(\w+) data:\s*(\w+)(?:.* ino:(\w+))?"
    with open(fdinfo) as info:
        found = re.findall(line, info.read())
    return sorted(
        _Entry(int(fd), int(bits, 16), int(token, 16), int(inode or "0", 16))
        for fd, bits, token, inode in found
    )


def _what(entry, proc, sockets):
    link = f"{proc}/fd/{entry.fd}"
    if not os.path.exists(link) or entry.inode not in (0, os.stat(link).st_ino):
        return "closed, but a copy keeps it watched"
    target = os.readlink(link)
    return "the loop's waker" if entry.token == _WAKER else sockets.get(target, target)


def _sockets(proc):
    """Describes the sockets of the process's network namespace, by what their links point to."""
    found = {}
    for protocol in ("tcp", "tcp6", "udp", "udp6"):
        for _, local, remote, state, queues, *rest in _rows(f"{proc}/net/{protocol}"):
            words = [protocol[:3], _endpoint(local)]
            if not remote.endswith(":0000"):
                words += ["peer", _endpoint(remote)]
            if protocol.startswith("tcp"):
                words.append(dict(enumerate(_TCP_STATES)).get(int(state, 16), "?"))
            for name, queued in zip(("send-q", "recv-q"), queues.split(":")):
                words += [name, str(int(queued, 16))] * bool(int(queued, 16))
            found[f"socket:[{rest[4]}]"] = " ".join(words)
    for row in _rows(f"{proc}/net/unix"):
        # A name may hold a line break, which makes a row of its own.
        if len(row) > 6:
            found.setdefault(f"socket:[{row[6]}]", " ".join(["unix", *row[7:]]))
    return found


def _rows(path):
    """A kernel without the protocol has no such table."""
    if not os.path.exists(path):
        return []
    with open(path, errors="backslashreplace") as table:
        return [line.split() for line in table][1:]


def _endpoint(text):
    """The kernel prints an address as 32-bit words in the processor's order."""
    host, port = text.split(":")
    packed = b"".join(struct.pack("=I", int(word, 16)) for word in re.findall(".{8}", host))
    if len(packed) == 4 or packed.startswith(bytes(10) + b"\xff\xff"):
        return f"{socket.inet_ntoa(packed[-4:])}:{int(port, 16)}"
    return f"[{socket.inet_ntop(socket.AF_INET6, packed)}]:{int(port, 16)}"


def _table(heading, rows, if_empty):
    if not rows:
        print(if_empty)
        return
    # Other programs choose the names of sockets, and must not get to drive the terminal.
    control = re.compile(r"[\x00-\x1f\x7f-\x9f]")
    cells = [[control.sub("?", str(cell)) for cell in row] for row in [heading, *rows]]
    widths = [max(map(len, column)) for column in zip(*cells)]
    for row in cells:
        print("  ".join(cell.ljust(width) for cell, width in zip(row, widths)).rstrip())
