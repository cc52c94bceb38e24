"""Runs cells inside a sandbox, with nothing but the standard library. kernel.go has the protocol."""

from __future__ import annotations

import ast
import base64
import builtins
import codecs
import importlib.machinery
import inspect
import io
import json
import linecache
import math
import os
import re
import select
import signal
import sys
import threading
import time
import traceback
import types

# The fields of a result, and their names in Jupyter's _repr_mimebundle_.
FORMATS = {
    "html": "text/html", "markdown": "text/markdown", "svg": "image/svg+xml", "png": "image/png",
    "jpeg": "image/jpeg", "pdf": "application/pdf", "latex": "text/latex", "json": "application/json",
    "javascript": "application/javascript",
}
MAX_LINE = 60 << 20  # below maxResult in limits.go
MAX_TEXT = 1 << 20  # of one piece of printed text


class Channel:
    """The protocol's streams. Descriptors 1 and 2 become pipes, so that children and C code are heard too."""

    def __init__(self) -> None:
        self.cells, self.out = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        self.lock = threading.RLock()
        self.pipes = {}
        for fd, name in (1, "stdout"), (2, "stderr"):
            reader, writer = os.pipe()
            os.dup2(writer, fd)
            os.close(writer)
            os.set_blocking(reader, False)
            self.pipes[reader] = name, codecs.getincrementaldecoder("utf-8")("replace")
            stream = io.TextIOWrapper(open(fd, "wb", closefd=False), "utf-8", "backslashreplace", line_buffering=True)
            setattr(sys, name, stream)
        threading.Thread(target=self.follow, daemon=True).start()

    def follow(self) -> None:
        signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
        while self.pipes:
            select.select(list(self.pipes), [], [])
            self.drain()

    def drain(self) -> None:
        with self.lock:
            for reader, (name, decoder) in list(self.pipes.items()):
                try:
                    data = os.read(reader, MAX_TEXT)
                except BlockingIOError:
                    continue
                text = decoder.decode(data)
                if not data:
                    del self.pipes[reader]
                elif text:
                    self.write(json.dumps({"type": name, "text": text, "timestamp": time.time_ns()}))

    def write(self, line: str) -> None:
        with self.lock:
            self.out.write(line.encode() + b"\n")
            self.out.flush()

    def send(self, kind: str | None, **fields: object) -> None:
        """Sends a message after all that was printed before it. Without a kind, it ends the cell."""
        for stream in sys.stdout, sys.stderr:
            if not getattr(stream, "closed", True):
                stream.flush()
        line = json.dumps({"type": kind, **fields}) if kind else ""
        if len(line) > MAX_LINE:
            raise ValueError(f"the result takes more than {MAX_LINE >> 20} MiB: write it to a file, and read that")
        self.drain()
        self.write(line)


def plain(value: object) -> object:
    """Returns a value as strict JSON can hold it."""
    if isinstance(value, dict):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return [plain(item) for item in value]
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if value is None or isinstance(value, (str, int)):
        return value
    return plain(value.tolist()) if hasattr(value, "tolist") else str(value)


def is_a(value: object, module: str, name: str) -> bool:
    return isinstance(value, getattr(sys.modules.get(module), name, ()))


def formats(value: object) -> dict:
    """Returns the ways to show a value. One that fails is left out, as in Jupyter."""
    def attempt(call):
        try:
            return call()
        except Exception:
            return None

    def first(found):  # a hook may return metadata as well
        return found[0] if isinstance(found, tuple) else found

    shown = {"text": value if isinstance(value, str) else repr(value)}
    if is_a(value, "matplotlib.figure", "Figure"):
        picture = io.BytesIO()
        value.savefig(picture, format="png", bbox_inches="tight")
        shown["png"] = picture.getvalue()
    elif not isinstance(value, type):
        bundle = first(attempt(lambda: value._repr_mimebundle_(include=None, exclude=None)))
        for field, mime in FORMATS.items():
            shown[field] = first(attempt(lambda: getattr(value, f"_repr_{field}_")()))
            if isinstance(bundle, dict) and mime in bundle:
                shown[field] = bundle[mime]
    if is_a(value, "pandas", "DataFrame"):
        shown["data"] = attempt(lambda: plain(value.to_dict(orient="list")))
    if isinstance(value, (dict, list)) or shown.get("json") is not None:
        shown["json"] = attempt(lambda: plain(shown.get("json") or value))
    return {
        field: base64.b64encode(content).decode() if isinstance(content, bytes) else content
        for field, content in shown.items() if isinstance(content, (str, bytes, dict, list))
    }


def display(*values: object) -> None:
    for value in values:
        channel.send("result", is_main_result=False, **formats(value))


def show_figures(*_: object, but: object = None, **__: object) -> None:
    pyplot = sys.modules.get("matplotlib.pyplot")
    if pyplot:
        figures = [pyplot.figure(number) for number in pyplot.get_fignums()]
        pyplot.close("all")
        display(*(figure for figure in figures if figure is not but and figure.get_children()[1:]))


class PyplotFinder:
    """Makes pyplot.show send the figures. Naming a backend would not do: child processes would inherit it."""

    @staticmethod
    def find_spec(name: str, path: list[str] | None, _target: object = None) -> importlib.machinery.ModuleSpec | None:
        spec = importlib.machinery.PathFinder.find_spec(name, path) if name == "matplotlib.pyplot" else None
        if spec:
            load = spec.loader.exec_module

            def load_and_patch(module: types.ModuleType) -> None:
                load(module)
                module.show = show_figures

            spec.loader.exec_module = load_and_patch
        return spec


def translate(escape: re.Match) -> str:
    """Turns a notebook's !COMMAND, %pip or %matplotlib line into Python."""
    indent, command = escape[1], escape[2]
    if command.startswith("%matplotlib"):
        return indent + "pass"
    command = re.sub(r"^%pip\b", "python3 -m pip", command).lstrip("!")
    return f"{indent}__import__('subprocess').run({command!r}, shell=True); __import__('importlib').invalidate_caches()"


def parse(code: str, name: str) -> ast.Module:
    """Parses a cell. A line is taken for an escape only where Python stumbles over it, so never in a string."""
    lines = code.split("\n")
    while True:
        try:
            return ast.parse("\n".join(lines), name)
        except SyntaxError as error:
            at = min(error.lineno or 1, len(lines)) - 1
            escape = re.match(r"(\s*)((?:!|%pip\b|%matplotlib\b).*?)\s*$", lines[at])
            if not escape:
                raise
            lines[at] = translate(escape)


class Interpreter:
    def __init__(self) -> None:
        self.main = sys.modules["__main__"] = types.ModuleType("__main__")
        self.count = 0
        self.loop = None
        self.interruptible = False
        signal.signal(signal.SIGINT, self.interrupt)

    def interrupt(self, *_: object) -> None:
        if self.interruptible:
            raise KeyboardInterrupt

    def evaluate(self, tree: ast.AST, name: str, mode: str) -> object:
        code = compile(tree, name, mode, ast.PyCF_ALLOW_TOP_LEVEL_AWAIT, dont_inherit=True)
        value = eval(code, vars(self.main))
        if code.co_flags & inspect.CO_COROUTINE:
            self.loop = self.loop or importlib.import_module("asyncio").new_event_loop()
            task = self.loop.create_task(value)
            try:
                value = self.loop.run_until_complete(task)
            finally:
                task.cancel()
        return value

    def run(self, code: str) -> object:
        """Returns the value of the cell's last expression, unless a semicolon follows it."""
        name = f"<cell {self.count}>"
        linecache.cache[name] = len(code), None, code.splitlines(True), name
        tree = parse(code, name)
        has_value = tree.body and isinstance(tree.body[-1], ast.Expr) and not code.rstrip().endswith(";")
        last = tree.body.pop() if has_value else None
        self.evaluate(tree, name, "exec")
        return last and self.evaluate(ast.Expression(last.value), name, "eval")

    def attempt(self, step: types.FunctionType) -> object:
        try:
            self.interruptible = True
            try:
                return step()
            finally:
                self.interruptible = False
        except BaseException as error:
            if os.getpid() != pid:
                os._exit(error.code if isinstance(error, SystemExit) and isinstance(error.code, int) else 1)
            frames = error.__traceback__
            while frames and not frames.tb_frame.f_code.co_filename.startswith("<cell"):
                frames = frames.tb_next
            told = "".join(traceback.format_exception(type(error), error, frames))
            channel.send("error", name=type(error).__name__, value=str(error)[:MAX_TEXT], traceback=told[-MAX_TEXT:])

    def serve(self, cell: dict) -> None:
        def run_and_show() -> object:
            value = self.run(cell["code"].lstrip("\ufeff"))
            if os.getpid() != pid:  # the cell has forked, and this is its child
                raise SystemExit(0)
            if value is not None:
                self.main._ = value
                channel.send("result", is_main_result=True, **formats(value))
            return value

        self.count += 1
        channel.send("number_of_executions", execution_count=self.count)
        before = {name: os.environ.get(name) for name in cell["env_vars"] or {}}
        os.environ.update(cell["env_vars"] or {})
        value = self.attempt(run_and_show)
        self.attempt(lambda: show_figures(but=value))
        for name, old in before.items():
            if old is None:
                os.environ.pop(name, None)
            else:
                os.environ[name] = old
        channel.send(None)


pid, channel, interpreter = os.getpid(), Channel(), Interpreter()
builtins.display = display
sys.meta_path.insert(0, PyplotFinder)
os.environ.setdefault("MPLBACKEND", "Agg")
channel.send(None)
for request in channel.cells:
    interpreter.serve(json.loads(request))
