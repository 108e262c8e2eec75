"""Gives gdb the symbols of the shim, whose file the JVM deleted as soon as it had loaded it."""

import glob
import io
import os
import re
import struct
import tempfile
import zipfile

import gdb

_CHECKOUT = os.path.dirname(os.path.dirname(os.path.dirname(os.path.abspath(__file__))))
_LIBRARY = r"libspindle[^/]*\.so"
_MAPPING = re.compile(
    rf"^\s*0x(\w+)\s+0x(\w+)\s+\w+\s+0x0+\s+(?:[-rwxps]{{4}}\s+)?"
    rf"(/.*{_LIBRARY})(?: \(deleted\))?\s*$",
    re.MULTILINE,
)
_PT_NOTE, _NT_GNU_BUILD_ID = 4, 3

# gdb reads symbols lazily, so the copies must last as long as it does.
_copies = None
_added = set()


def live_proc():
    """Returns the /proc folder of a running process on this machine, or else None."""
    inferior = gdb.selected_inferior()
    is_live = inferior.pid and inferior.connection.type == "native"
    return f"/proc/{inferior.pid}" if is_live else None


def read_memory(address, length):
    return bytes(gdb.selected_inferior().read_memory(address, length))


def quoted(path):
    """Returns a path as one argument of a gdb command."""
    return re.sub(r"([^\w/.-])", r"\\\1", path)


def load(file=None):
    """Load the symbols of Spindle's native library.
    Usage: spindle symbols [FILE]
    FILE is a jar, a folder of classes or a libspindle.so. Without it, the library comes from the
    process, its class path or this checkout. Only one with the build id in memory is accepted.
    """
    if not gdb.selected_inferior().pid:
        raise gdb.GdbError("spindle: there is no process or core file")
    if file and not os.path.exists(os.path.expanduser(file)):
        raise gdb.GdbError(f"spindle: {file} does not exist")
    # Each class loader has a copy of its own, and the lowest mapping of each holds its ELF header.
    mapped = {}
    for start, end, path in _MAPPING.findall(gdb.execute("info proc mappings", to_string=True)):
        mapped.setdefault(path, (int(start, 16), int(end, 16)))
    if not mapped:
        raise gdb.GdbError(
            "spindle: this process has not loaded Spindle's library; "
            "run `spindle symbols` when it has"
        )
    problems = [_load_one(path, start, end, file) for path, (start, end) in mapped.items()]
    if any(problems):
        raise gdb.GdbError("\n".join(filter(None, problems)))


def _load_one(path, start, end, file):
    """Returns what went wrong, or None."""
    name = os.path.basename(path)
    wanted = _build_id(lambda offset, length: read_memory(start + offset, length))
    if not wanted:
        return (
            f"spindle: no symbols for {name}: its build id is not in memory, so no file can be "
            "matched to it; a core needs bit 4 of /proc/PID/coredump_filter"
        )
    key = (gdb.selected_inferior().pid, start, wanted)
    if key in _added or any(_is(objfile, path, wanted) for objfile in gdb.objfiles()):
        print(f"spindle: {name} has its symbols (build id {wanted})")
        return None
    others = {}
    for place in [os.path.expanduser(file)] if file else _places(start, end):
        for content in _libraries(place, name):
            found = _build_id(lambda offset, length: content[offset : offset + length])
            if found == wanted:
                _add(content, name, wanted, start)
                _added.add(key)
                print(f"spindle: symbols for {name} from {_shown(place)} (build id {wanted})")
                return None
            others[f"  {_shown(place)} does not match: its build id is {found or 'missing'}"] = None
    return "\n".join(
        [f"spindle: no symbols for {name}, whose build id is {wanted}", *others]
        + ["  name the jar that the server ran with: spindle symbols JAR"]
    )


def _is(objfile, path, build_id):
    return objfile.build_id == build_id and path in (objfile.filename, objfile.username)


def _shown(place):
    return "the process" if "/map_files/" in place else os.path.realpath(place)


def _add(content, name, build_id, start):
    global _copies
    _copies = _copies or tempfile.TemporaryDirectory(prefix="spindle-gdb-")
    copy = os.path.join(_copies.name, f"{build_id}-{start:x}-{name}")
    with open(copy, "wb") as out:
        out.write(content)
    gdb.execute(f"with confirm off -- add-symbol-file {quoted(copy)} -o {start:#x}", to_string=True)


def _build_id(read):
    """Returns the build id of a little-endian ELF64 file or of its first page, or else None."""
    try:
        if read(0, 6) != b"\x7fELF\x02\x01":
            return None
        table, size, count = struct.unpack("<Q14xHH", read(32, 26))
        for index in range(count):
            kind, at, length = struct.unpack("<I4xQ16xQ", read(table + index * size, 40))
            end = at + length
            while kind == _PT_NOTE and at < end:
                name_bytes, value_bytes, note = struct.unpack("<III", read(at, 12))
                value = at + 12 + (name_bytes + 3 & ~3)
                if note == _NT_GNU_BUILD_ID and read(at + 12, name_bytes) == b"GNU\0":
                    return read(value, value_bytes).hex()
                at = value + (value_bytes + 3 & ~3)
    except (gdb.MemoryError, struct.error):
        pass
    return None


def _places(start, end):
    """Yields the files and folders that may hold the library, likeliest first."""
    proc = live_proc()
    if proc:
        # The deleted file itself, though only CAP_SYS_ADMIN or CAP_CHECKPOINT_RESTORE may open it.
        yield f"{proc}/map_files/{start:x}-{end:x}"
        # The JVM keeps its jars open, so this reaches one that a deployment has since replaced.
        yield from (fd for fd in glob.glob(f"{proc}/fd/*") if ".jar" in os.path.realpath(fd))
    words = _arguments_and_environment()
    folder = next((word[4:] for word in words if word.startswith("PWD=")), ".")
    for before, word in zip([""] + words, words):
        option, _, value = word.rpartition("=")
        if re.fullmatch(
            r"-jar|-cp|-p|-classpath|--class-path|--module-path|-Dspindle\.library|CLASSPATH",
            option or before,
        ):
            for entry in value.split(":"):
                entry = os.path.join(f"{proc}/cwd" if proc else folder, entry.removesuffix("*"))
                yield entry
                yield from sorted(glob.glob(glob.escape(entry) + "/*.jar"))
    yield os.path.join(_CHECKOUT, "target", "spindle-tools.jar")


def _arguments_and_environment():
    """The kernel puts these at the top of the first stack, between two things that auxv locates."""
    try:
        auxv = gdb.execute("info auxv", to_string=True)
        low, high = (re.search(rf"AT_{key} .*? (0x\w+)", auxv) for key in ("RANDOM", "EXECFN"))
        if not low or not high:
            return []
        block = read_memory(int(low[1], 16), int(high[1], 16) - int(low[1], 16))
    except gdb.error:
        return []
    return [os.fsdecode(word) for word in block.split(b"\0") if word]


def _libraries(place, name):
    """Yields the bytes of each library of this name in a folder or jar, or of the file itself."""
    try:
        if os.path.isdir(place):
            for file in glob.glob(f"{glob.escape(place)}/dev/spindle/sys/shim/native/*/{name}"):
                yield from _libraries(file, name)
        elif os.path.isfile(place):
            with open(place, "rb") as file:
                if file.read(4) == b"\x7fELF":
                    yield b"\x7fELF" + file.read()
                else:
                    yield from _in_jar(file, name)
    except (OSError, zipfile.BadZipFile):
        pass


def _in_jar(file, name):
    with zipfile.ZipFile(file) as jar:
        for entry in jar.namelist():
            base = os.path.basename(entry)
            if base == name:
                yield jar.read(entry)
            elif re.fullmatch(r"spindle.*\.jar", base):
                yield from _in_jar(io.BytesIO(jar.read(entry)), name)
