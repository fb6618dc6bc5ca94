"""The manual has every public name and argument of the Python package, and none that it lacks."""

import ast
import inspect
import re

import pytest

import exampled
from support import ROOT
from support.manual import BLOCK, text_of

PACKAGE = ROOT / "python/src/exampled"
TOPICS = "python", "loaders", "sampling", "images", "client", "spark", "writing", "specs"
PAGES = [f"docs/reference/{topic}.md" for topic in TOPICS]
PUBLIC = {name: getattr(exampled, name) for name in [*exampled.__all__, "open", "inspect"]}
# Only the package constructs these.
RESULTS = ("Batch", "Dataset", "Loader", "Mix")
# The manual's usual names for objects.
VARIABLES = {
    "batch": exampled.Batch,
    "client": exampled.Client,
    "data": exampled.Dataset,
    "loader": exampled.Loader,
    "writer": exampled.Writer,
}


def spans_of(page):
    return re.findall(r"`([^`]+)`", BLOCK.sub("", text_of(page)))


def members_of(kind):
    """The public methods and attributes that the package gives a class."""
    own = [base for base in kind.__mro__ if base.__module__.startswith("exampled")]
    names = {name for base in own for name in (*vars(base), *inspect.get_annotations(base))}
    return sorted(name for name in names if not name.startswith("_"))


def parameters_of(function):
    """Their names, with `*` before those that are only keywords."""
    names = []
    for name, parameter in inspect.signature(function).parameters.items():
        if parameter.kind is parameter.KEYWORD_ONLY and "*" not in names:
            names.append("*")
        names.append(name)
    return [name for name in names if name != "self"]


def functions_of(owner, names):
    found = {name: getattr(owner, name, None) for name in names}
    return {name: parameters_of(each) for name, each in found.items() if inspect.isfunction(each)}


def spark_functions():
    """The source is read, as importing it would need Spark."""
    return {
        node.name: [*(a.arg for a in node.args.args), "*", *(a.arg for a in node.args.kwonlyargs)]
        for node in ast.parse((PACKAGE / "spark/__init__.py").read_text()).body
        if isinstance(node, ast.FunctionDef) and not node.name.startswith("_")
    }


def public_words():
    functions = functions_of(exampled, PUBLIC) | spark_functions()
    words = {*PUBLIC, *functions}.union(*functions.values())
    for name, kind in PUBLIC.items():
        if inspect.isclass(kind):
            words.update(members_of(kind), *functions_of(kind, members_of(kind)).values())
            if name not in RESULTS and not issubclass(kind, Exception):
                words.update(parameters_of(kind))
    return words - {"*"}


def test_the_manual_has_every_name_and_argument():
    written = set(re.findall(r"\w+", " ".join(span for page in PAGES for span in spans_of(page))))
    assert public_words() - written == set()


@pytest.mark.parametrize(
    ("page", "functions"),
    [
        ("python.md", functions_of(exampled, PUBLIC)),
        ("client.md", functions_of(exampled.Client, members_of(exampled.Client))),
        ("spark.md", spark_functions()),
    ],
)
def test_signatures_are_whole(page, functions):
    calls = [
        re.fullmatch(r"(\w+)\((.*\*.*)\)", s, re.S) for s in spans_of(f"docs/reference/{page}")
    ]
    shown = {call[1]: re.findall(r"(?:^|,\s+)([\w*]+)", call[2]) for call in calls if call}
    assert shown
    assert shown == {name: functions[name] for name in shown}


@pytest.mark.parametrize(
    ("page", "function"), [("loaders.md", exampled.Dataset.batches), ("client.md", exampled.Client)]
)
def test_tables_of_arguments_are_whole(page, function):
    table = re.search(r"^\| Argument of .*\n((?:\|.*\n)+)", text_of(f"docs/reference/{page}"), re.M)
    first_cells = " ".join(row.split("|")[1] for row in table[1].splitlines())
    assert set(re.findall(r"\w+", first_cells)) == set(parameters_of(function)) - {"*"}


def test_the_members_that_the_manual_names_exist():
    known = {name: members_of(kind) for name, kind in VARIABLES.items()}
    known["exampled"] = [*PUBLIC, "spark"]
    member = re.compile(rf"({'|'.join(known)})\.(\w+)(?:\(.*)?")
    pages = "docs/training.md", *PAGES
    named = [found for page in pages for s in spans_of(page) if (found := member.fullmatch(s))]
    assert named
    assert [found[0] for found in named if found[2] not in known[found[1]]] == []


def test_public_functions_and_classes_have_docstrings():
    named = dict(PUBLIC)
    for name, kind in PUBLIC.items():
        for member in members_of(kind) if inspect.isclass(kind) else ():
            named[f"{name}.{member}"] = getattr(kind, member, None)
    for name, each in named.items():
        if callable(each) or isinstance(each, property):
            # A dataclass without a docstring gets its signature as one.
            assert (each.__doc__ or "").strip().endswith("."), name
