"""_core.pyi against the signatures that pybind11 writes into the module's docstrings."""

import ast
import re
from pathlib import Path

import pytest

from stdpnet import _core

STUB = ast.parse((Path(_core.__file__).parent / "_core.pyi").read_text())
ALIASES = {
    node.targets[0].id: ast.unparse(node.value)
    for node in STUB.body
    if isinstance(node, ast.Assign)
}
# In this order, these bring pybind11's spelling of a type and the stub's to one form.
RESPELLINGS = [
    (r"_[A-Z]\w+", lambda found: ALIASES.get(found[0], found[0])),
    (r"\b(\w+\.)+", ""),
    (r"SupportsInt( \| SupportsIndex)?", "int"),
    (r"SupportsFloat( \| SupportsIndex)?", "float"),
    (r"Annotated\[(.*), [^,]*\]", r"\1"),
    (r"Sequence", "list"),
    (r"(dict|Mapping)\[.*\]", "dict"),
]


def type_of(annotation):
    text = ast.unparse(annotation)
    for pattern, replacement in RESPELLINGS:
        text = re.sub(pattern, replacement, text)
    return text


def signature(function, is_method):
    arguments = function.args
    for argument in ast.walk(arguments):
        if isinstance(argument, ast.arg) and argument.annotation:
            argument.annotation = ast.Name(type_of(argument.annotation))
    arguments.args = arguments.args[is_method:]
    return f"({ast.unparse(arguments)}) -> {type_of(function.returns)}"


def declared(body, in_class=False):
    """Each function's signatures, each class's members, and None for each constant."""
    members = {}
    for node in body:
        if isinstance(node, ast.FunctionDef):
            members.setdefault(node.name, []).append(signature(node, in_class))
        elif isinstance(node, ast.ClassDef):
            members[node.name] = declared(node.body, in_class=True)
        elif isinstance(node, ast.AnnAssign):
            members[node.target.id] = None
        elif isinstance(node, ast.Assign) and in_class:
            members[node.targets[0].id] = ast.literal_eval(node.value)
    return members


def documented(function, is_method):
    lines = re.findall(r"^(?:\d+\. )?\w*(\(.*\) -> .*)$", function.__doc__, re.M)
    return [signature(ast.parse(f"def f{line}: ...").body[0], is_method) for line in lines]


def bound(owner):
    """As `declared`, from the module."""
    if hasattr(owner, "__members__"):
        return {name: member.value for name, member in owner.__members__.items()}
    members, in_class = {}, isinstance(owner, type)
    for name in vars(owner):
        if name.startswith("_") and name != "__init__":
            continue
        member = getattr(owner, name)
        if isinstance(member, type):
            members[name] = bound(member)
        elif isinstance(member, property):
            members[name] = documented(member.fget, in_class)
        elif not callable(member):
            members[name] = None
        elif signatures := documented(member, in_class):
            members[name] = signatures
    return members


@pytest.mark.skipif("NDArray" not in _core.uniforms.__doc__, reason="built with pybind11 2")
def test_the_stub_has_the_modules_names_arguments_and_types():
    assert declared(STUB.body) == bound(_core)
