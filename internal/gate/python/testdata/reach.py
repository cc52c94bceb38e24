"""Looks for a module, a frame or a forbidden builtin behind what the policy allows.

Input: a line of the builtins that the policy knows, a line of the attributes
that it closes, then one line for each module with its allowed members.
"""

import builtins
import collections
import importlib
import sys
import types
import warnings

DEPTH = 3
FORBIDDEN = (eval, exec, compile, __import__, vars, globals)
SAMPLES = """
pathlib.Path("a")
random.Random()
argparse.ArgumentParser()
csv.DictReader([])
queue.Queue()
(x for x in ())
typing.List["a"]
numpy.zeros(1)
numpy.random.default_rng()
pandas.DataFrame({"a": [1]})
pandas.DataFrame({"a": [1]}).groupby("a")
pandas.Series(["a"]).str
matplotlib.pyplot.subplots()[1]
logging.getLogger()
logging.StreamHandler()
logging.Formatter()
sqlite3.connect(":memory:").cursor()
unittest.TestCase()
scipy.stats.norm(0, 1)
scipy.sparse.csr_matrix([[1]])
sklearn.linear_model.LinearRegression().fit([[0], [1]], [0, 1])
sklearn.pipeline.make_pipeline(sklearn.preprocessing.StandardScaler()).fit([[0], [1]])
seaborn.FacetGrid(pandas.DataFrame({"a": [1]}))
"""


def load(name: str) -> types.ModuleType | None:
    try:
        return importlib.import_module(name)
    except ImportError:
        return None  # not installed, or a module only by another's import


def main() -> None:
    warnings.simplefilter("ignore")
    known, closed, *rows = (line.split() for line in sys.stdin)
    faults = [f"the builtin {name} is unknown" for name in dir(builtins) if name not in known + ["None", "True", "False"]]
    pending = collections.deque()
    for name, *members in rows:
        if module := load(name):
            if members == ["*"]:
                members = [member for member in dir(module) if not member.startswith("_")]
            pending += [(f"{name}.{member}", getattr(module, member, None), 0) for member in members]
    pending += [(sample, eval(sample, dict(sys.modules)), 0) for sample in SAMPLES.strip().splitlines()
                if sample.startswith("(") or sample.split(".")[0] in sys.modules]
    seen = {}
    followed = 0
    while pending:
        path, value, depth = pending.popleft()
        if isinstance(value, (types.ModuleType, types.FrameType, types.CodeType)) or any(value is f for f in FORBIDDEN):
            faults.append(f"{path} is {value!r}")
        elif depth < DEPTH and id(value) not in seen and not isinstance(value, (str, int, float)):
            seen[id(value)] = value
            for name in dir(value):
                if not name.endswith("__") and name not in closed and name.lstrip("_") not in closed:
                    followed += 1
                    try:
                        pending.append((f"{path}.{name}", getattr(value, name), depth + 1))
                    except Exception:
                        pass  # a property that this sample does not have
    print(*faults[:40] or [f"followed {followed} attributes"], sep="\n")


main()
