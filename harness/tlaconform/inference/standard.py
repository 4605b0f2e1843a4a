"""What the operators of TLA+ and of its standard modules take and give."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator

from tlaconform.inference.terms import Term, Trait, function_of, operator_of, set_of

# The arguments, then the result. B, I and S are booleans, integers and strings, and any other
# letter is one unknown. {a} is a set, <a> a sequence, [ab] a function and (ab) an operator.
# q is one sequence, which may be a string, and N is a positive integer.
_TABLE = {
    "B": "TRUE FALSE",
    "{B}": "BOOLEAN",
    "{S}": "STRING",
    "{I}": "Nat Int",
    "BB": "~ ENABLED [] <>",
    "BBB": r"=> <=> ~> -+-> \cdot",
    "aB": "UNCHANGED PrintT",
    "aa": "' TLCEval",
    "aaB": "= #",
    "a{a}B": r"\in \notin",
    "{a}{a}B": r"\subseteq",
    "{a}{a}{a}": "\\cup \\cap \\",
    "{a}{{a}}": "SUBSET",
    "{{a}}{a}": "UNION",
    "[ab]{a}": "DOMAIN BagToSet",
    "II": "-.",
    "III": r"+ - * ^ % \div",
    "IIB": "< > <= >=",
    "II{I}": "..",
    "{a}I": "Cardinality",
    "{a}B": "IsFiniteSet",
    "{a}{<a>}": "Seq",
    "<a>I": "Len",
    "<a>a": "Head",
    "<a><a>": "Tail",
    "<a>a<a>": "Append",
    "qqq": r"\o",
    "<a>II<a>": "SubSeq",
    "<a>(aB)<a>": "SelectSeq",
    "<a>(aaB)<a>": "SortSeq",
    "ab[ab]": ":>",
    "[ab][ab][ab]": "@@",
    "abb": "Print",
    "BaB": "Assert",
    "aS": "ToString",
    "{a}a": "RandomElement",
    "{a}{[aa]}": "Permutations",
    "[aN]": "EmptyBag",
    "{a}[aN]": "SetToBag",
    "a[aN]B": "BagIn",
    "a[aN]I": "CopiesIn",
    "[aN]I": "BagCardinality",
    "[aN][aN][aN]": r"\oplus \ominus",
    "[aN][aN]B": r"\sqsubseteq",
}
_SIGNATURES = {name: text for text, names in _TABLE.items() for name in names.split()}
_SCALARS = {
    "B": [Trait.BOOLEAN],
    "I": [Trait.INTEGER],
    "N": [Trait.INTEGER, Trait.POSITIVE],
    "S": [Trait.TEXT],
}


def standard_term(name: str) -> Term:
    """A new term for one use of the operator; a blank one if we know nothing of it."""
    unknowns = defaultdict(Term, q=_sequence_of(Term()))
    *params, result = _read(iter(_SIGNATURES.get(name, "a")), unknowns)
    if name == "DOMAIN":
        params[0].traits.add(Trait.DOMAIN)
    return operator_of(params, result) if params else result


def _sequence_of(item: Term) -> Term:
    return function_of(Term(Trait.INTEGER), item, Trait.SEQUENCE)


def _read(letters: Iterator[str], unknowns: dict[str, Term]) -> list[Term]:
    terms = []
    for letter in letters:
        if letter in "}>])":
            break
        if letter.isalpha():
            terms.append(Term(*_SCALARS[letter]) if letter in _SCALARS else unknowns[letter])
            continue
        *first, last = _read(letters, unknowns)
        if letter == "{":
            terms.append(set_of(last))
        elif letter == "<":
            terms.append(_sequence_of(last))
        else:
            terms.append(function_of(first[0], last) if letter == "[" else operator_of(first, last))
    return terms
