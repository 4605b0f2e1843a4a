"""The file of equivalent mutants. No TLC."""

import json

import pytest

from support import module
from tlaconform.errors import TlaconformError
from tlaconform.mutation.marks import Marks
from tlaconform.mutation.mutants import Target
from tlaconform.mutation.results import Judgement
from tlaconform.syntax.modules import LoadedModule
from tlaconform.syntax.parser import parse_module
from tlaconform.syntax.source import Source


def target(body, *, in_replacement=False):
    source = Source("M.tla", module("M", body))
    loaded = LoadedModule(parse_module(source), source)
    return Target(loaded, loaded.tree.units[0], True, in_replacement)


def marks(tmp_path, tables):
    lines = ["format = 1"]
    for table, ids in tables.items():
        lines += [f"[{table}]", *(f'{json.dumps(each)} = "because"' for each in ids)]
    (tmp_path / "marks.toml").write_text("\n".join(lines))
    return Marks(tmp_path / "marks.toml")


def test_only_a_survivor_becomes_equivalent(tmp_path):
    mutant = target(r"a \oplus b == a < b").mutations[0].mutant
    found = marks(tmp_path, {"equivalent": [mutant.id]})
    assert found.applied(mutant, Judgement("survived")) == Judgement("equivalent", "because")
    for status in ("caught", "invalid", "timeout", "untried"):
        assert found.applied(mutant, Judgement(status)).status == status


def test_a_mark_is_stale_only_beside_the_text_that_it_is_for(tmp_path):
    ours, theirs = target("Op == 1"), target("Op == 2", in_replacement=True)
    own, other = ours.mutations[0].mutant.id, theirs.mutations[0].mutant.id
    found = marks(tmp_path, {"equivalent": [own], "equivalent-in-replacement": [other]})

    def stale(*targets, all_suites=True):
        return [
            (b.id, b.location.line, b.message)
            for b in found.bad(targets, {}, all_suites=all_suites)
        ]

    assert stale(ours) == stale(theirs) == stale(all_suites=False) == []
    assert stale(target("Op == 3")) == [(own, 3, "Op has changed, and has no such mutant")]
    assert stale(target("New == 2", in_replacement=True)) == [(other, 5, "M no longer defines Op")]
    assert stale() == [(own, 3, "no suite has a module M")]


@pytest.mark.parametrize(
    ("text", "line", "message"),
    [
        ("format = 1\n[equivalent", 0, "not valid TOML"),
        ("[equivalent]", 0, "format 1"),
        ("format = 2", 1, "format 1"),
        ("format = 1\n[same]", 2, "same is not one of the tables"),
        ('format = 1\n[equivalent]\nM.Op.0123abcd = "unquoted"', 3, "M is not the id"),
        ('format = 1\n[equivalent]\n"M.Op.0123abcd" = " "', 3, "has no reason"),
        ('format = 1\n[equivalent]\n"M.Op.0123abcd" = true', 3, "has no reason"),
    ],
)
def test_a_bad_file_is_refused_with_its_line(tmp_path, text, line, message):
    (tmp_path / "marks.toml").write_text(text)
    with pytest.raises(TlaconformError, match=message) as caught:
        Marks(tmp_path / "marks.toml")
    assert caught.value.location.line == line
    assert caught.value.fix
