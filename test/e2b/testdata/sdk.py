import asyncio
import base64
import io
import time
import unittest

import e2b
from e2b_code_interpreter import AsyncSandbox, Sandbox


class Case(unittest.TestCase):
    def setUp(self):
        self.box = Sandbox.create(metadata={"a&b": "c=d é"}, envs={"SHARED": "by all"})
        self.addCleanup(self.box.kill)

    def until(self, done):
        for _ in range(3000):
            if done():
                return
            time.sleep(0.02)
        self.fail("it never happened")


class Sandboxes(Case):
    def test_lifecycle(self):
        (info,) = Sandbox.list(e2b.SandboxQuery(metadata={"a&b": "c=d é"})).next_items()
        self.assertEqual(info.sandbox_id, self.box.sandbox_id)
        self.box.set_timeout(3600)
        ends = Sandbox.connect(info.sandbox_id, timeout=10).get_info().end_at
        self.assertGreater((ends - info.end_at).total_seconds(), 3000)
        with self.assertRaisesRegex(e2b.SandboxException, "does not support metrics"):
            self.box.get_metrics()
        self.assertTrue(self.box.kill())
        self.assertFalse(self.box.is_running())
        with self.assertRaisesRegex(Exception, "was not found"):
            self.box.commands.run("true")

    def test_commands(self):
        self.assertEqual(self.box.commands.run("echo $SHARED ~").stdout, "by all /home/user\n")
        with self.assertRaises(e2b.CommandExitException) as failed:
            self.box.commands.run("echo no >&2; exit 3")
        self.assertEqual((failed.exception.exit_code, failed.exception.stderr), (3, "no\n"))
        with self.assertRaises(e2b.TimeoutException):
            self.box.commands.run("sleep 600", timeout=0.5)
        cat = self.box.commands.run("cat", background=True, stdin=True)
        self.box.commands.send_stdin(cat.pid, "one ")
        self.box.commands.stream_input(cat.pid, ["two ", b"three"])
        self.box.commands.close_stdin(cat.pid)
        self.assertEqual(cat.wait().stdout, "one two three")

    def test_terminal(self):
        terminal, screen = self.box.pty.create(e2b.PtySize(rows=20, cols=70)), []
        self.box.pty.send_stdin(terminal.pid, b"stty size; exit\n")
        terminal.wait(on_pty=screen.append)
        self.assertIn(b"20 70", b"".join(screen))

    def test_files(self):
        files = self.box.files
        files.make_dir("work")
        watch, seen = files.watch_dir("work", include_entry=True), []
        files.write("work/big", io.BytesIO(bytes(range(256)) * 9000))
        self.assertEqual(files.read("work/big", format="bytes"), bytes(range(256)) * 9000)
        self.until(lambda: seen.extend(watch.get_new_events()) or seen)
        self.assertEqual((seen[0].type.value, seen[0].entry.path), ("create", "/home/user/work/big"))
        watch.stop()
        files.write_files([{"path": "work/a/é", "data": "é"}, {"path": "work/b", "data": b""}])
        self.assertEqual([e.name for e in files.list("work", depth=2)], ["a", "é", "b", "big"])
        self.assertEqual((files.read("work/a/é"), files.get_info("work/b").owner), ("é", "user"))
        with self.assertRaises(e2b.NotFoundException):
            files.read("none")

    def test_async(self):
        async def use():
            box = await AsyncSandbox.connect(self.box.sandbox_id)
            said = await asyncio.gather(*(box.commands.run(f"echo {n}") for n in range(8)))
            return "".join(done.stdout for done in said).split(), (await box.run_code("6 * 7")).text

        self.assertEqual(asyncio.run(use()), (list("01234567"), "42"))


class Interpreter(Case):
    def test_cells(self):
        for code, text, printed in [
            ("def double(n):\n    return 2 * n\nx = double(4)", None, ""),
            ("print('é', end=''); x", "8", "é"),
            ("x;", None, ""),
            ("", None, ""),
            ("\ufeffy = 1\r\ny + x\r\n", "9", ""),
            ("import os; print(1); os.system('echo 2'); print(3)", None, "1\n2\n3\n"),
            ("!echo $SHARED\n'''\n!kept'''", "\n!kept", "by all\n"),
            ("import asyncio\nawait asyncio.sleep(0, 5)", "5", ""),
            ("import multiprocessing as m\nwith m.Pool(2) as p: r = p.map(double, [1, 2])\nr", "[2, 4]", ""),
            ("print('x' * 3_000_000)", None, "x" * 3_000_000 + "\n"),
        ]:
            done = self.box.run_code(code)
            self.assertEqual((done.error, done.text, "".join(done.logs.stdout)), (None, text, printed), code)
        self.assertEqual(done.execution_count, 10)
        self.assertEqual(self.box.run_code("os.environ['ONCE']", envs={"ONCE": "here"}).text, "here")
        self.assertEqual(self.box.run_code("'ONCE' in os.environ").text, "False")

    def test_errors(self):
        self.box.run_code("kept = 1")
        for code, name in [("1 +", "SyntaxError"), ("input()", "EOFError"), ("raise SystemExit(2)", "SystemExit")]:
            self.assertEqual(self.box.run_code(code).error.name, name)
        error = self.box.run_code("def f():\n    return {}['key']\nf()").error
        self.assertEqual((error.name, error.value), ("KeyError", "'key'"))
        self.assertIn("return {}['key']", error.traceback)
        self.assertNotIn("airlock", error.traceback)
        with self.assertRaises(e2b.TimeoutException):
            self.box.run_code("while True: pass", timeout=1)
        self.assertEqual(self.box.run_code("kept").text, "1")
        self.assertIn("exited with 9", self.box.run_code("import os; os._exit(9)").error.value)
        self.assertEqual(self.box.run_code("kept").error.name, "NameError")
        context = self.box.create_code_context()
        self.box.run_code("kept = 2", context=context)
        self.box.restart_code_context(context)
        self.assertEqual(self.box.run_code("kept", context=context).error.name, "NameError")

    def test_tables_and_plots(self):
        (table,) = self.box.run_code("import pandas\npandas.DataFrame({'n': [1, None], 's': ['a', 'b']})").results
        self.assertEqual(table.data, {"n": [1, None], "s": ["a", "b"]})
        self.assertIn("<table", table.html)
        done = self.box.run_code(
            "%matplotlib inline\nimport matplotlib.pyplot as plt\nplt.plot([1, 2]); plt.show()\nplt.bar(['a'], [3]);"
        )
        self.assertIsNone(done.error)
        pictures = {base64.b64decode(result.png) for result in done.results}
        self.assertEqual([picture[:4] for picture in pictures], [b"\x89PNG"] * 2)
        self.assertEqual(self.box.run_code("pass").results, [])


unittest.main()
