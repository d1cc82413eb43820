"""What is public: docs/api.md, each `__all__`, and what the simulator and training take from the daemon."""

import ast
import importlib
import pkgutil
import re
import sys

import pytest

import slidescout
from helpers import ROOT, run


def documented():
    """The names that open each item of docs/api.md, by the module in their heading."""
    names = {}
    for section in (ROOT / "docs/api.md").read_text().split("\n## `")[1:]:
        module = section.partition("`")[0]
        openings = re.findall(r"^- (.*?):", section, re.MULTILINE)
        names[module] = re.findall(r"`(\w+)`", " ".join(openings))
    return names


PUBLIC = documented()


def imports_from_the_daemon(folder):
    """Each as its file, its module and its name."""
    for path in (ROOT / folder).rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.ImportFrom) and node.module.partition(".")[0] == "slidescout":
                for alias in node.names:
                    yield str(path.relative_to(ROOT)), node.module, alias.name


@pytest.mark.parametrize("module", PUBLIC)
def test_the_docs_list_just_what_a_module_exports(module):
    assert sorted(PUBLIC[module]) == sorted(importlib.import_module(module).__all__)


@pytest.mark.parametrize("module", PUBLIC)
def test_every_listed_name_exists(module):
    assert [name for name in PUBLIC[module] if not hasattr(importlib.import_module(module), name)] == []


def test_every_package_that_exports_names_is_in_the_docs():
    found = pkgutil.walk_packages(slidescout.__path__, "slidescout.")
    packages = [importlib.import_module(module.name) for module in found if module.ispkg]
    exporting = {package.__name__ for package in packages if hasattr(package, "__all__")}
    assert exporting and exporting <= set(PUBLIC)


@pytest.mark.parametrize("folder", ["hardware_sim", "training"])
def test_the_other_source_roots_import_only_public_names(folder):
    imports = list(imports_from_the_daemon(folder))
    private = [(path, module, name) for path, module, name in imports if name not in PUBLIC.get(module, ())]
    assert imports and private == []


def after_a_bare_import(expression):
    return ast.literal_eval(run(sys.executable, "-c", f"import slidescout, sys; print(repr({expression}))").stdout)


def test_a_bare_import_gives_the_errors():
    assert after_a_bare_import("slidescout.errors.BadImage.code") == "bad_image"


def test_a_bare_import_gives_the_version():
    assert re.match(r"\d+\.\d+\.\d+", after_a_bare_import("slidescout.__version__"))


def test_dir_lists_the_public_names_before_any_is_used():
    assert after_a_bare_import("dir(slidescout)") == sorted(PUBLIC["slidescout"])


def test_a_name_that_is_not_there_is_an_attribute_error():
    assert not hasattr(slidescout, "Planer")


def test_the_client_loads_without_opencv_or_onnxruntime():
    assert after_a_bare_import("slidescout.Client and sorted({'cv2', 'onnxruntime'} & set(sys.modules))") == []
