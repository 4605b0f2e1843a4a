import logging
import re

import lark

from tlaconform.syntax.tables import TABLES, compile_tables


def test_the_stored_tables_are_those_of_the_grammar():
    fresh = compile_tables() == TABLES.read_text(encoding="utf-8")
    assert fresh, "run `python -m tlaconform.syntax.tables`"


def test_the_only_conflicts_are_those_meant_to_shift(caplog):
    with caplog.at_level(logging.DEBUG, lark.logger.name):
        compile_tables()
    assert set(re.findall(r"terminal (\w+): .*\n.* <(\w+) :", caplog.text)) == {
        ("BOX", "open"),  # an inner CASE takes the next arm
        ("LPAREN", "subscript"),  # WF_vars(A) is read as a call, then split
        ("LPAREN", "part"),  # and so is WF_I!vars(A)
        ("DEFINITION", "proof_part"),  # a DEFINE step takes every definition that follows
        ("LOCAL", "proof_part"),
    }
