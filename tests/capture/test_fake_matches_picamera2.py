"""Holds the fake to picamera2's own source, which cannot be imported without libcamera.

pip install --no-deps --target DIR picamera2; LIDWATCH_PICAMERA2=DIR pytest tests/hardware
"""

import ast
import inspect
import os
from importlib.util import find_spec
from pathlib import Path

import pytest

from tests.capture import fake_picamera2
from tests.hardware.bench import Bench

FAKES = (fake_picamera2.Picamera2, fake_picamera2.MappedArray, fake_picamera2.CompletedRequest)
# The product never makes a request, so the fake's are made in a way of its own.
NOT_CALLED = {("CompletedRequest", "__init__")}
MEMBERS = [
    (fake, name)
    for fake in FAKES
    for name in vars(fake)
    if (not name.startswith("_") or name in ("__init__", "__enter__", "__exit__"))
    and (fake.__name__, name) not in NOT_CALLED
]


@pytest.fixture(scope="module")
def package():
    if folder := os.environ.get("LIDWATCH_PICAMERA2"):
        return Path(folder) / "picamera2"
    if spec := find_spec("picamera2"):
        return Path(spec.origin).parent
    pytest.skip("picamera2's source is not installed, and LIDWATCH_PICAMERA2 does not name it")


@pytest.fixture(scope="module")
def real(package):
    return {
        node.name: node
        for name in ("picamera2.py", "request.py")
        for node in ast.parse((package / name).read_text()).body
        if isinstance(node, ast.ClassDef)
    }


@pytest.mark.parametrize(("fake", "name"), MEMBERS, ids=[f"{f.__name__}.{n}" for f, n in MEMBERS])
def test_each_member_has_the_real_signature(real, fake, name):
    function = next(
        node
        for node in real[fake.__name__].body
        if isinstance(node, ast.FunctionDef) and node.name == name
    )
    decorators = {ast.unparse(decorator) for decorator in function.decorator_list}
    member = vars(fake)[name]
    assert isinstance(member, property) == ("property" in decorators)
    assert isinstance(member, staticmethod | classmethod) == ("staticmethod" in decorators)
    if isinstance(member, property):
        return

    parameters = list(inspect.signature(getattr(fake, name)).parameters.values())
    assert [parameter.name for parameter in parameters] == [arg.arg for arg in function.args.args]
    defaults = [p.default for p in parameters if p.default is not inspect.Parameter.empty]
    for ours, theirs in zip(defaults, function.args.defaults, strict=True):
        if not isinstance(theirs, ast.Call):  # libcamera's Transform() and ColorSpace.Sycc()
            assert ours == ast.literal_eval(theirs)


def test_each_attribute_is_one_that_the_real_camera_sets(real):
    rig = Bench()
    with rig.open():
        rig.run(0.2)
    ours = {name for name in vars(rig.board.opened[-1]) if not name.startswith("_")}
    theirs = {
        node.attr
        for node in ast.walk(real["Picamera2"])
        if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store)
    }
    assert ours and ours <= theirs


def test_the_package_exports_what_the_fake_does(package):
    exported = {
        alias.name
        for node in ast.parse((package / "__init__.py").read_text()).body
        if isinstance(node, ast.ImportFrom)
        for alias in node.names
    }
    assert set(vars(fake_picamera2.fake_picamera2(None))) <= exported


def test_the_configuration_in_use_gives_greys_from_0_to_255(real):
    (name,) = (name for name in vars(fake_picamera2.Picamera2) if name.startswith("create_"))
    function = next(node for node in real["Picamera2"].body if getattr(node, "name", "") == name)
    assert "colour_space=libcamera.ColorSpace.Sycc()" in ast.unparse(function.args)
