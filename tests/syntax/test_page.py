import pytest

from tlaconform.errors import ParseError
from tlaconform.syntax.page import is_page, module_from_page
from tlaconform.syntax.parser import parse_module
from tlaconform.syntax.source import Source


def page(**entries):
    parts = ["Shop", "What's in it, and so on."]
    for name, text in entries.items():
        parts += [
            f"{name} · {'operator' if text else 'constant'}",
            "shop · v1",
            text,
            "Get it · Now",
        ]
    return Source("page.txt", "\n\n".join(parts) + "\n")


def texts(source):
    return [source[unit.span] for unit in parse_module(source).units]


def test_the_published_page_gives_the_published_definitions(shared):
    folder = shared / "reference-profile"
    built = module_from_page(Source.read(folder / "inventory.txt"))
    published = Source.read(folder / "SetupContracts.tla")
    assert sorted(texts(built)) == sorted(texts(published))
    assert parse_module(built).extends == parse_module(published).extends
    assert (built.name, len(texts(built))) == ("SetupContracts.tla", 40)
    assert not is_page(published)
    assert not is_page(Source.read(folder / "zones-and-setup.txt"))


def test_order_imports_and_recursion():
    total = "Total(s) ==\n  IF s = <<>> THEN Start\n\n  ELSE Head(s) + Total(Tail(s))"
    built = module_from_page(page(Total=total, Start="Start == -Size \\* low", Size=""))
    assert built.text == (
        "---- MODULE Shop ----\nEXTENDS Naturals, Integers, Sequences\n\nRECURSIVE Total(_)\n\n"
        f"CONSTANT Size\n\nStart == -Size \\* low\n\n{total}\n\n====\n"
    )


def test_a_local_is_left_out_even_if_its_entry_does_not_parse():
    owner = "Owner == LET ok == /\\ TRUE\n                   /\\ TRUE \\/ FALSE\n         IN ok"
    local = "ok == /\\ TRUE\n                   /\\ TRUE \\/ FALSE"
    assert texts(module_from_page(page(ok=local, Owner=owner))) == [owner]


def test_a_local_that_is_also_a_top_level_definition_is_kept():
    entries = {"one": "one == 1", "A": "A == LET one == 1 IN one", "B": "B == one"}
    assert texts(module_from_page(page(**entries))) == [entries[n] for n in ("A", "one", "B")]


def test_no_break_spaces_are_spaces_except_in_strings():
    clean = page(A='A == <<"x y">>\n     \\o B', B="B == <<>>")
    copied = Source(clean.name, clean.text.replace(" ", "\xa0"))
    assert module_from_page(copied).text == module_from_page(clean).text.replace("x y", "x\xa0y")


def test_a_definition_comes_before_a_name_that_it_binds():
    assert texts(module_from_page(page(x="x == 1", F="F(x) == x"))) == ["F(x) == x", "x == 1"]


@pytest.mark.parametrize(
    ("source", "words"),
    [
        (page(A="A == B"), "page.txt:9:1: A uses B, which is not on the page"),
        (page(A="A ==\n  {1,, 2}"), "page.txt:10:6: expected an expression"),
        (page(A="A == 1\n\u200b + 2"), "page.txt:10:1: the character U+200B"),
        (page(A="A == 1\n\nB - operator\n\nB(x) == 2"), "13:1: the definition of B has no heading"),
        (Source("p", "M\nA · operator\nA == 1 +"), "p:3:1: the definition of A is not complete"),
        (page(A="Nothing here"), "the entry of A has no definition"),
        (Source("p", page(A="A == 1", B="B == 1 + 2").text[:-19]), "cut short"),
        (Source("p", page(A="A == 1").text + page(A="A == 2").text), "defines A twice"),
        (Source("p", "Just words."), "not a definition page"),
    ],
)
def test_errors(source, words):
    with pytest.raises(ParseError) as caught:
        module_from_page(source)
    assert words in str(caught.value)
