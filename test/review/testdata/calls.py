"""Makes seeded random file-system calls in the current folder, and prints what came of each."""

import ctypes
import errno
import fcntl
import hashlib
import mmap
import os
import random
import shutil
import stat
import struct
import sys

rng = random.Random(sys.argv[1])
libc = ctypes.CDLL(None, use_errno=True)
watcher = libc.inotify_init1(os.O_NONBLOCK)
NAMES = "a b c d e".split()


def everything():
    for folder, folders, files in os.walk("t"):
        folders.sort()
        yield from (os.path.join(folder, name) for name in sorted(folders + files))


def old():
    return rng.choice(list(everything()) or ["t/a"])


def new():
    return os.path.join(rng.choice(["t", os.path.dirname(old()), old()]), rng.choice(NAMES))


def write(path, mode):
    with open(path, mode) as file:
        file.write(rng.randbytes(8).hex() + "\n")


def forge(path):
    was = os.stat(path)
    with open(path, "r+b") as file:
        file.write(rng.randbytes(was.st_size)[:4].hex()[: was.st_size].encode())
    os.utime(path, ns=(was.st_atime_ns, was.st_mtime_ns))


def mapped(path):
    with open(path, "r+b") as file, mmap.mmap(file.fileno(), 0) as memory:
        memory[0] = rng.randrange(65, 91)


def locked(path):
    with open(path) as first:
        fcntl.flock(first, fcntl.LOCK_EX)
        with open(path, "a") as second:
            fcntl.flock(second, fcntl.LOCK_EX | fcntl.LOCK_NB)


def followed(path):
    with open(path) as reader:
        write(path, "a")
        return reader.read()


def watched(path):
    handle = libc.inotify_add_watch(watcher, os.path.dirname(path).encode(), 0x108)  # made, written
    try:
        write(path, "a")
        return hex(struct.unpack_from("iI", os.read(watcher, 4096))[1])
    finally:
        libc.inotify_rm_watch(watcher, handle)
        os.read(watcher, 4096)


def describe(path):
    info = os.lstat(path)
    if stat.S_ISREG(info.st_mode):
        with open(path, "rb") as file:
            return oct(info.st_mode), info.st_nlink, hashlib.sha256(file.read()).hexdigest()[:12]
    return oct(info.st_mode), os.readlink(path) if stat.S_ISLNK(info.st_mode) else ""


CALLS = [
    (os.mkdir, new), (os.rmdir, old), (os.unlink, old), (shutil.rmtree, old),
    (os.rename, old, new), (os.rename, old, new), (os.rename, old, new), (os.rename, old, old),
    (os.link, old, new), (os.symlink, lambda: rng.choice(NAMES), new),
    (write, new, lambda: "w"), (write, old, lambda: "a"), (os.truncate, old, lambda: rng.randrange(40)),
    (os.chmod, old, lambda: rng.choice([0o700, 0o755])),
    (forge, old), (mapped, old), (locked, old), (followed, old), (watched, old), (describe, old),
]  # fmt: skip

for _ in range(60):
    call, *makers = rng.choice(CALLS)
    arguments = [make() for make in makers]
    try:
        result = call(*arguments)
    except OSError as error:
        result = errno.errorcode.get(error.errno)
    except ValueError as error:
        result = error
    print(call.__name__, arguments, repr(result))
for path in everything():
    print(path, describe(path))
