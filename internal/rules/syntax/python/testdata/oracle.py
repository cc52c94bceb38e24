"""Answers the tests' questions with CPython's own parser.

Each line of input is a program in hexadecimal. Each line of output is its tree
in the notation of dump_test.go, or "refused" and the reason.
"""

import ast
import struct
import sys
import warnings

OPERATORS = dict(
    And="and", Or="or", Not="not", Invert="~", UAdd="+", USub="-", Add="+", Sub="-", Mult="*", MatMult="@",
    Div="/", FloorDiv="//", Mod="%", Pow="**", LShift="<<", RShift=">>", BitOr="|", BitXor="^", BitAnd="&",
    Eq="==", NotEq="!=", Lt="<", LtE="<=", Gt=">", GtE=">=", Is="is", IsNot="is not", In="in", NotIn="not in",
)
CONTEXTS = {ast.Load: "0", ast.Store: "1", ast.Del: "2"}
SINGLETONS = [None, True, False, ...]
RENAMED = dict(
    Expr="ExprStmt", alias="Alias", keyword="Keyword", withitem="WithItem", match_case="MatchCase",
    comprehension="Comprehension", TryStar="Try", AsyncFor="For", AsyncWith="With", AsyncFunctionDef="FunctionDef",
)
STARS = {ast.TypeVar: "", ast.TypeVarTuple: "*", ast.ParamSpec: "**"}


def constant(value: object) -> str:
    match value:
        case str():
            return "7 " + value.encode("utf-8", "surrogatepass").hex()
        case bytes():
            return "8 " + value.hex()
        case complex():
            return "6 " + struct.pack(">d", value.imag).hex()
        case float():
            return "5 " + struct.pack(">d", value).hex()
        case int() if not isinstance(value, bool):
            return f"4 {value:x}"
    return f"{SINGLETONS.index(value)} "


def node(name: str, line: int, fields: list[object]) -> str:
    return f"({name}@{line} {' '.join(map(dump, fields))})"


def parameters(args: ast.arguments) -> str:
    positional = [(0, a) for a in args.posonlyargs] + [(1, a) for a in args.args]
    defaults = [None] * (len(positional) - len(args.defaults)) + args.defaults
    rows = [(kind, a, default) for (kind, a), default in zip(positional, defaults)]
    rows += [(2, args.vararg, None)]
    rows += [(3, a, default) for a, default in zip(args.kwonlyargs, args.kw_defaults)]
    rows += [(4, args.kwarg, None)]
    return "[" + " ".join(node("Param", a.lineno, [kind, a.arg, a.annotation, d]) for kind, a, d in rows if a) + "]"


def dump(value: object) -> str:
    kind = type(value)
    if value is None or value == "":
        return "-"
    if kind is list:
        return "[" + " ".join(map(dump, value)) + "]"
    if kind is str:
        return value
    if kind in (int, bool):
        return str(int(value))
    if kind in CONTEXTS:
        return CONTEXTS[kind]
    name = kind.__name__
    if name in OPERATORS:
        return OPERATORS[name]
    if kind is ast.arguments:
        return parameters(value)
    line = getattr(value, "lineno", 0)
    if kind is ast.Constant:
        return f"(Constant@{line} {constant(value.value)})"
    if kind in STARS:
        return node("TypeParam", line, [STARS[kind], value.name, getattr(value, "bound", None), value.default_value])
    if kind is ast.JoinedStr:
        for part in value.values:
            if type(part) is ast.Constant:
                part.lineno = 0
    fields = [getattr(value, field) for field in value._fields if field not in ("type_comment", "type_ignores")]
    if kind is ast.FormattedValue:
        fields[1] = chr(value.conversion) if value.conversion > 0 else None
        if type(value.format_spec) is ast.Constant:  # CPython leaves a specification with \N{...} unwrapped
            fields[2] = ast.JoinedStr([value.format_spec], lineno=value.format_spec.lineno)
    elif kind is ast.MatchSingleton:
        fields = [SINGLETONS.index(value.value)]
    elif name.removeprefix("Async") in ("For", "With", "FunctionDef", "Try", "TryStar"):
        fields.append(name in RENAMED)
    return node(RENAMED.get(name, name), line, fields)


def main() -> None:
    warnings.simplefilter("ignore")
    sys.setrecursionlimit(20000)
    for line in sys.stdin:
        try:
            tree = ast.parse(bytes.fromhex(line))
        except (SyntaxError, ValueError, MemoryError, RecursionError) as error:
            print("refused", ascii(str(error)))
        else:
            print(dump(tree))


main()
