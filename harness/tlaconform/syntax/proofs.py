"""The nodes of proofs. TLC never looks at them; they are kept so that a module prints whole."""

from __future__ import annotations

from tlaconform.syntax.tree import Bound, Expr, Node, Param, node


@node
class New(Node):
    """`NEW x \\in S`; `kind` is `CONSTANT`, `VARIABLE`, `STATE`, `ACTION` or `TEMPORAL`."""

    kind: str
    param: Param
    domain: Expr | None = None


@node
class AssumeProve(Expr):
    premises: tuple[Expr | New, ...]
    goal: Expr
    boxed: bool = False


@node
class ModuleFact(Node):
    """`MODULE M` among the facts or definitions that a proof cites."""

    name: str


@node
class Facts(Node):
    """What follows `BY`, `USE` or `HIDE`."""

    only: bool
    facts: tuple[Expr | ModuleFact, ...]
    definitions: tuple[Expr | ModuleFact, ...]


@node
class LeafProof(Node):
    """`OBVIOUS`, `OMITTED`, or `BY` with its facts."""

    keyword: str
    facts: Facts | None = None


@node
class ProofStep(Node):
    """`<1>a. KEYWORD bounds : items`. An assertion, `USE`, `HIDE` or `INSTANCE` has no keyword."""

    name: str
    keyword: str
    bounds: tuple[Bound, ...] = ()
    items: tuple[Node, ...] = ()
    proof: Node | None = None


@node
class Proof(Node):
    """Steps of one level, the last of them `QED`."""

    steps: tuple[ProofStep, ...]
