import pytest

from models import QUEUE
from support import module, run_json, write


@pytest.mark.parametrize(
    "args",
    [["validate", "run.json", QUEUE], ["replay", "run.json", "--impl", "code.py", "--spec", QUEUE]],
    ids=lambda args: args[0],
)
def test_a_module_that_the_spec_does_not_use_is_refused(tmp_path, args):
    write(tmp_path, {"run.json": '{"state": {"items": []}}', "Other.tla": module("Other", "")})
    done = run_json(tmp_path, *args, "--module", "Other.tla")
    assert (done.returncode, done.json["verdict"]) == (2, "error")
    assert "uses a module called Other" in done.stderr
