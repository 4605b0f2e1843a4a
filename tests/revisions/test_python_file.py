import pytest

from support import write
from tlaconform.project.suite import Suite
from tlaconform.revisions.python_file import read_python_file

CODE = """
    def share(): ...
    class Shop:
        def sell(self): ...
        class Till:
            def count(self): ...
"""


@pytest.mark.parametrize(
    ("file", "impl", "top", "members"),
    [
        ("shop.py", "shop", ["share", "Shop"], ["sell", "Till"]),
        ("a/shop.py", "a/shop.py:Shop", [], ["sell", "Till"]),
        ("src/a/shop.py", "a.shop:Shop", [], ["sell", "Till"]),
        ("shop/__init__.py", "shop:Shop.Till", [], ["count"]),
    ],
)
def test_each_form_of_target_is_found(tmp_path, file, impl, top, members):
    write(tmp_path, {file: CODE})
    code = read_python_file(Suite(name="shop", settings=None, impl=impl, root=tmp_path))
    assert code.file == str(tmp_path / file)
    assert ([each.name for each in code.top], [each.name for each in code.members]) == (
        top,
        members,
    )


@pytest.mark.parametrize("impl", ["", "missing", "broken.py"])
def test_code_that_cannot_be_read_defines_nothing(tmp_path, impl):
    write(tmp_path, {"broken.py": "def ("})
    code = read_python_file(Suite(name="shop", settings=None, impl=impl, root=tmp_path))
    assert (code.top, code.members) == ([], [])
