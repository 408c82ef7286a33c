"""Conditions joined by and, or and not, and fields of structs."""

import functools
import math
import pickle
import random
import re
import uuid
from pathlib import Path
from typing import Any

import pyarrow as pa
import pytest

import colstash

Row = dict[str, Any]
Truth = bool | None

WORDS = ["", "a", "ab", "abc", "b%", "a_c", "ba\\", "é", "aéc", "日本語", "abab" * 12, "id-7"]
PIECES = ["%", "%", "_", "a", "b", "c", "ab", "é", "本", "\\%", "\\_", "\\\\", "id-", "1"]
INTS = [-3, 0, 1, 2, 7, 100, 250, 2**40]
FLOATS = [-math.inf, -1.5, -0.0, 0.0, 2.0, 7.25, math.inf, math.nan]
GRADES = ["low", "mid", "high"]
OPERANDS: dict[tuple[str, ...], list[Any]] = {
    ("row",): INTS,
    ("n",): INTS,
    ("x",): FLOATS,
    ("word",): WORDS,
    ("text",): WORDS,
    ("id",): ["id-1", "id-17", "id-250", "id-", "j"],
    ("coded",): WORDS,
    ("grade",): GRADES,
    ("s", "n"): INTS,
    ("s", "word"): WORDS,
    ("s", "t", "x"): FLOATS,
    ("s", "t", "coded"): WORDS,
}


def make_table(rng: random.Random, first: int, rows: int) -> pa.Table:
    """Its structs have values under their nulls, and its dictionaries a null entry."""

    def draw(choices: list[Any], kind: Any = None) -> pa.Array:
        nulls = rng.choice([0, 0.2, 0.2, 1])
        choices = rng.sample(choices, rng.randint(1, len(choices)))
        values = [None if rng.random() < nulls else rng.choice(choices) for _ in range(rows)]
        return pa.array(values, kind)

    def coded(entries: list[Any], ordered: bool = False) -> pa.Array:
        indices = draw(list(range(len(entries))), pa.int8())
        return pa.DictionaryArray.from_arrays(indices, pa.array(entries), ordered=ordered)

    def struct(**fields: pa.Array) -> pa.Array:
        nulls = rng.choice([0, 0.3, 0.3, 1])
        mask = pa.array([rng.random() < nulls for _ in range(rows)])
        return pa.StructArray.from_arrays(list(fields.values()), list(fields), mask=mask)

    numbers = range(first, first + rows)
    inner = struct(x=draw(FLOATS, pa.float64()), coded=coded([*WORDS, None]))
    return pa.table(
        {
            "row": numbers,
            "n": draw(INTS, pa.int64()),
            "x": draw(FLOATS, pa.float64()),
            "word": draw(WORDS, pa.string()),
            "text": ["".join(rng.choices(WORDS, k=3)) for _ in numbers],
            "id": [f"id-{number}" for number in numbers],
            "coded": coded([*WORDS, None]),
            "grade": coded(GRADES, ordered=True),
            "s": struct(n=draw(INTS, pa.int64()), word=draw(WORDS, pa.string()), t=inner),
        }
    )


def narrowed(rng: random.Random, table: pa.Table) -> pa.Table:
    """Without some columns and fields, and with narrower or no types for others."""

    def narrow(array: pa.Array) -> pa.Array:
        if rng.random() < 0.15:
            return pa.nulls(len(array))
        if not pa.types.is_struct(array.type):
            return array
        kept = rng.sample([field.name for field in array.type], rng.randint(1, 2))
        fields = [narrow(array.field(name)) for name in kept]
        return pa.StructArray.from_arrays(fields, kept, mask=array.is_null())

    names = [name for name in table.column_names[1:] if rng.random() < 0.8]
    columns = {name: narrow(table[name].chunk(0)) for name in names}
    return pa.table({"row": table["row"].cast(pa.int16()), **columns})


def make_test(rng: random.Random, path: tuple[str, ...]) -> tuple[Any, ...]:
    def operand() -> Any:
        return None if rng.random() < 0.08 else rng.choice(OPERANDS[path])

    if len(path) > 1 and rng.random() < 0.15:
        return path[:-1], rng.choice(["is_null", "is_not_null"])
    column = rng.choice([path, ".".join(path)])
    ops = ["==", "!=", "<", "<=", ">", ">=", "between", "in", "not in", "is_null", "is_not_null"]
    if isinstance(OPERANDS[path][0], str):
        ops += ["starts_with", "ends_with", "contains", "like", "like"]
    op = rng.choice(ops)
    if op.startswith("is_"):
        return column, op
    if op == "like":
        return column, op, "".join(rng.choices(PIECES, k=rng.randint(0, 5)))
    if op in ("between", "in", "not in"):
        return column, op, [operand() for _ in range(2 if op == "between" else rng.randint(0, 4))]
    return column, op, operand()


def make_tree(rng: random.Random, paths: list[tuple[str, ...]], depth: int) -> tuple[Any, ...]:
    kind = rng.choice(["test", "and", "or", "or", "not"]) if depth else "test"
    if kind == "test":
        return make_test(rng, rng.choice(paths))
    if kind == "not":
        return kind, make_tree(rng, paths, depth - 1)
    return kind, [
        make_tree(rng, paths, depth - 1) for _ in range(rng.choice([0, 1, 2, 2, 2, 3, 3]))
    ]


def value_at(row: Any, path: tuple[str, ...]) -> Any:
    for name in path:
        row = None if row is None else row.get(name)
    return row


def negation(truth: Truth) -> Truth:
    return None if truth is None else not truth


def any_of(truths: list[Truth]) -> Truth:
    return True if True in truths else None if None in truths else False


def all_of(truths: list[Truth]) -> Truth:
    return negation(any_of([negation(truth) for truth in truths]))


@functools.cache
def like_regex(pattern: str) -> re.Pattern[str]:
    wild = {"%": ".*", "_": "."}
    tokens = re.findall(r"\\.|.", pattern)
    return re.compile("".join(wild.get(token) or re.escape(token[-1]) for token in tokens))


def sort_key(path: tuple[str, ...], value: Any) -> Any:
    if path == ("grade",):
        return GRADES.index(value)
    if isinstance(value, str):
        return value.encode()
    return (1, 0) if math.isnan(value) else (0, value)


def compare(path: tuple[str, ...], value: Any, op: str, operand: Any) -> Truth:
    if value is None or operand is None:
        return None
    if op == "like":
        return like_regex(operand).fullmatch(value) is not None
    methods = {"starts_with": "startswith", "ends_with": "endswith", "contains": "__contains__"}
    if op in methods:
        return bool(getattr(value, methods[op])(operand))
    left, right = sort_key(path, value), sort_key(path, operand)
    if left == right:
        return op in ("==", "<=", ">=")
    return op == "!=" or op[0] == ("<" if left < right else ">")


def truth_of(condition: tuple[Any, ...], row: Row) -> Truth:
    """SQL's answer for one row."""
    first, op, *operands = condition
    if first == "not":
        return negation(truth_of(op, row))
    if first in ("and", "or"):
        return (all_of if first == "and" else any_of)([truth_of(each, row) for each in op])
    path = tuple(first.split(".")) if isinstance(first, str) else first
    value = value_at(row, path)
    if not operands:
        return bool((value is None) == (op == "is_null"))
    [operand] = operands
    if op == "between":
        low, high = operand
        return all_of([compare(path, value, ">=", low), compare(path, value, "<=", high)])
    if op in ("in", "not in"):
        found = any_of([compare(path, value, "==", member) for member in operand])
        return found if op == "in" else negation(found)
    return compare(path, value, op, operand)


def check_queries(rng: random.Random, dataset: colstash.Dataset, rows: list[Row]) -> None:
    for _ in range(60):
        paths = rng.sample(list(OPERANDS), rng.choice([1, 2, 5]))
        filter = [make_tree(rng, paths, rng.randint(0, 3)) for _ in range(rng.randint(1, 2))]
        if rng.random() < 0.25:  # Leaves so few rows that the rest are tested decoded.
            filter.insert(0, ("row", "in", rng.sample(range(len(rows)), 12)))
            filter = rng.choice([filter, [("or", [("and", filter), make_tree(rng, paths, 1)])]])
        kept = [row for row in rows if truth_of(("and", filter), row)]
        shown = rng.choice([path for path in OPERANDS if len(path) > 1])
        table = dataset.scan(["row", shown], filter).to_arrow()
        table.validate(full=True)
        assert table["row"].to_pylist() == [row["row"] for row in kept], filter
        values = [value_at(row, shown) for row in kept]
        assert repr(table[".".join(shown)].to_pylist()) == repr(values), filter
        assert dataset.count(filter) == len(kept), filter

        values = [value for value in values if value is not None]
        for name, pick in (("min", min), ("max", max)):
            found = getattr(dataset, name)(shown, filter)
            wanted = pick((sort_key(shown, value) for value in values), default=None)
            assert (None if found is None else sort_key(shown, found)) == wanted, filter
        if shown == ("s", "n"):
            assert dataset.sum("s.n", filter) == (sum(values) if values else None), filter


@pytest.mark.parametrize("narrow", [False, True])
@pytest.mark.parametrize("seed", range(6))
def test_random_trees_keep_the_rows_that_sql_keeps(
    store: colstash.Store, tmp_path: Path, seed: int, narrow: bool
) -> None:
    rng = random.Random(seed)
    parts = [make_table(rng, first, 100) for first in range(0, 600, 100)]
    if narrow:
        parts = [part if i == 3 else narrowed(rng, part) for i, part in enumerate(parts)]
    dataset = store.dataset("random", len(parts), lambda number: parts[number])
    if seed % 2:
        dataset.save(tmp_path / "saved")
        dataset = store.load(tmp_path / "saved", "loaded", level="disk_only")
    check_queries(rng, dataset, [row for part in parts for row in part.to_pylist()])


@pytest.fixture
def numbers(store: colstash.Store) -> colstash.Dataset:
    return store.persist("numbers", {"n": [*range(10), None], "or": [1] * 11})


def test_a_join_is_told_from_a_column_of_its_name(numbers: colstash.Dataset) -> None:
    assert numbers.count([("or", "is_not_null")]) == 11
    assert numbers.count([("or", [("or", "==", 2), ("n", "<", 3)])]) == 3
    assert numbers.count([("or", [])]) == 0
    assert numbers.count([("and", [])]) == 11


def test_not_in_is_never_true_with_a_null_in_its_list(numbers: colstash.Dataset) -> None:
    assert numbers.count([("n", "not in", [1, 2])]) == 8
    assert numbers.count([("n", "not in", [1, None])]) == 0
    assert numbers.count([("not", ("n", "not in", [1, None]))]) == 1
    assert numbers.count([("n", "not in", [])]) == 11


@pytest.mark.parametrize("joins", [["not"], ["and"], ["and", "or"]])
def test_a_deep_tree_is_refused(numbers: colstash.Dataset, joins: list[str]) -> None:
    tree: Any = ("n", "==", 1)
    for level in range(100_000):
        join = joins[level % len(joins)]
        tree = (join, tree if join == "not" else [tree, ("n", ">", 0)][: len(joins)])
    with pytest.raises(colstash.LimitExceededError, match="256 levels"):
        numbers.count([tree])
    with pytest.raises(colstash.InvalidArgumentError, match="list of conditions"):
        numbers.count([(tree, 1, 2, 3)])


def test_a_long_chain_is_one_level(numbers: colstash.Dataset) -> None:
    chain: Any = ("n", "==", 0)
    for number in range(1, 20_000):
        chain = ("or", [chain, ("n", "==", 2 * number)])
    assert pickle.loads(pickle.dumps(numbers.scan(filter=[chain]))).count() == 5


def test_a_condition_that_holds_itself_is_refused(numbers: colstash.Dataset) -> None:
    members: list[Any] = [("n", "==", 0)]
    shared = ("or", members)
    assert numbers.count([("and", [shared, ("not", ("not", shared))])]) == 1
    members.append(shared)
    with pytest.raises(colstash.InvalidArgumentError, match="holds itself"):
        numbers.count([shared])


@pytest.mark.parametrize(
    ("condition", "error", "words"),
    [
        (("n", "between", 3), colstash.InvalidArgumentError, "a pair"),
        (("n", "between", {3, 4}), colstash.InvalidArgumentError, "a pair"),
        (("n", "between", (1, 2, 3)), colstash.InvalidArgumentError, "two values, not 3"),
        (("n", "not in", "ab"), colstash.InvalidArgumentError, "a list"),
        (("n", "like", "1%"), colstash.TypeMismatchError, "like"),
        (("s.t", "like", "a\\"), colstash.InvalidArgumentError, "backslash"),
        (("or", ("n", "==", 1)), colstash.InvalidArgumentError, "list of conditions"),
        (("not", [("n", "==", 1)]), colstash.InvalidArgumentError, "list of conditions"),
        (("or", [("and", []), ("m", "==", 1)]), colstash.NotFoundError, "'m'"),
        (("s.u", "is_null"), colstash.NotFoundError, "'s.u'.*no field 'u'"),
        ((("n", "u"), "is_null"), colstash.NotFoundError, "'n.u'.*not a record"),
        ((("s.t",), "is_null"), colstash.NotFoundError, "'s.t'; the columns are"),
        (((), "is_null"), colstash.InvalidArgumentError, "must be a str"),
        ((("s\0t",), "is_null"), colstash.InvalidArgumentError, "zero byte"),
    ],
)
def test_mistakes_are_named(
    store: colstash.Store, condition: Any, error: type[Exception], words: str
) -> None:
    dataset = store.persist("rows", [{"n": 1, "s": {"t": "a"}}])
    with pytest.raises(error, match=words):
        dataset.scan(filter=[condition])


@pytest.mark.parametrize("first", [0, 1])
@pytest.mark.parametrize("query", ["count", "sum", "sum_where", "head", "scan"])
def test_a_column_wins_over_a_path_even_in_blocks_that_lack_it(
    store: colstash.Store, query: str, first: int
) -> None:
    parts: list[list[Row]] = [[{"n": 1, "a": {"b": 5}}], [{"n": 2, "a": {"b": 6}, "a.b": 7}]]
    dataset = store.dataset("both", 2, lambda number: parts[(number + first) % 2])
    positive = [("a.b", ">", 0)]
    if query == "count":
        assert dataset.count(positive) == 1
    elif query == "sum":
        assert dataset.sum("a.b") == 7
    elif query == "sum_where":
        assert dataset.sum("n", positive) == 2
    elif query == "head":
        assert dataset.scan(["n"], positive).head(2).to_pylist() == [{"n": 2}]
    else:
        table = dataset.scan(["a.b", ("a", "b")], positive).to_arrow()
        assert [column.to_pylist() for column in table.columns] == [[7], [6]]
    assert dataset.count([(("a", "b"), ">", 0)]) == 2
    assert dataset.sum(("a", "b")) == 11


@pytest.mark.parametrize(
    "field",
    [
        pa.array(["hidden", "b", None, "hidden"]),
        pa.array([[1, 2], [3], None, [4]]),
        pa.array([[1], [3], [5], [4]], pa.list_(pa.int8(), 1)),
        pa.array([b"a", b"b", b"c", b"d"], pa.binary(1)),
        pa.array([{"x": 1}, {"x": 2}, None, {"x": 4}]),
        pa.array([True, False, None, True]),
        pa.RunEndEncodedArray.from_arrays([4], ["run"]),
        pa.UnionArray.from_sparse(
            pa.array([1, 0, 1, 0], pa.int8()), [pa.array([1, 2, 3, 4]), pa.array(list("abcd"))]
        ),
    ],
    ids=lambda field: str(field.type),
)
def test_a_field_of_any_type_is_null_under_a_null_struct(
    store: colstash.Store, field: pa.Array
) -> None:
    mask = pa.array([True, False, False, True])
    column = pa.StructArray.from_arrays([field], ["f"], mask=mask)
    dataset = store.persist("hidden", pa.table({"s": column}))
    wanted = [None, *field.to_pylist()[1:3], None]
    table = dataset.scan(["s.f"]).to_arrow()
    table.validate(full=True)
    assert table.to_pydict() == {"s.f": wanted}
    assert dataset.count([("s.f", "is_null")]) == wanted.count(None)


def test_a_nested_field_is_widened_in_aggregates(store: colstash.Store) -> None:
    parts: list[list[Row]] = [
        [{"s": {"x": 3}}, {"s": None}],
        [{"s": {"x": 0.5}}],
        [{"s": {"y": 1}}],
    ]
    dataset = store.dataset("wide", 3, lambda number: parts[number])
    assert dataset.sum("s.x") == 3.5
    assert dataset.scan(["s.x"]).to_arrow().to_pydict() == {"s.x": [3.0, None, 0.5, None]}


def test_operands_are_checked_against_nested_fields(store: colstash.Store) -> None:
    dataset = store.persist("ids", [{"s": {"id": "text"}}])
    with pytest.raises(colstash.TypeMismatchError, match=r"'s\.id' holds text"):
        dataset.count([("not", (("s", "id"), "==", uuid.UUID(int=1)))])


def test_an_underscore_is_a_character_of_text_and_a_byte_of_binary(store: colstash.Store) -> None:
    dataset = store.persist("accents", {"text": ["é"], "bytes": ["é".encode()]})
    assert [dataset.count([("text", "like", "_" * size)]) for size in (1, 2)] == [1, 0]
    assert [dataset.count([("bytes", "like", b"_" * size)]) for size in (1, 2)] == [0, 1]


def test_a_pattern_of_many_wildcards_does_not_backtrack(store: colstash.Store) -> None:
    dataset = store.persist("long", {"text": ["a" * 100_000, "a" * 100_000 + "b"]})
    assert dataset.count([("text", "like", "%a_" * 500 + "%b%")]) == 1
    assert dataset.count([("text", "contains", "a" * 5000 + "c" + "a" * 5000)]) == 0


def test_a_scan_shows_its_tree(numbers: colstash.Dataset) -> None:
    either: Any = ("or", [("n", "between", (1, 2)), ("not", ("n", "is_null")), ("or", [])])
    assert repr(numbers.scan([("n",)], [either, ("n", "not in", [4])])).endswith(
        "columns ['n'], where (n between 1 and 2 or not (n is_null) or False) and n not in [4]>"
    )
