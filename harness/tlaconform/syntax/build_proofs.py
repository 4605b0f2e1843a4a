"""The nodes for the grammar's rules of proofs, and the nesting of steps by their levels."""

from __future__ import annotations

from collections import deque
from dataclasses import replace
from typing import Any

from tlaconform.syntax import proofs, tree
from tlaconform.syntax.build_expressions import Symbols, all_bare, covering
from tlaconform.syntax.precedence import bare
from tlaconform.syntax.source import Span
from tlaconform.syntax.tokens import Fault, Token

_MAX_LEVELS = 100  # as in SANY
_OUTSIDE = -1


class ProofBuilder:
    def theorem(self, s: Symbols) -> tree.Unit:
        parts = deque(s[5] or ())
        proof = _take_proof(parts, _OUTSIDE, 0)
        if parts:
            raise Fault(parts[0].span.start, "the proof has already ended before this")
        return tree.Theorem(s[2].text if s[2] else "", bare(s[4]), proof, span=covering(s))

    def assume_prove(self, s: Symbols) -> tree.Expr:
        return proofs.AssumeProve(
            all_bare(s[1]), bare(s[3]), s[0].type != "ASSUME", span=covering(s)
        )

    def new_kind(self, s: Symbols) -> Token:
        return Token("NEW", "CONSTANT" if s[-1].type == "NEW" else s[-1].text, covering(s))

    def new(self, s: Symbols) -> proofs.New:
        kind, param, member, domain = s
        if member and (param.arity or kind.text != "CONSTANT"):
            raise Fault(member.span.start, "only a constant without parameters takes `\\in`")
        return proofs.New(kind.text, param, domain and bare(domain), span=covering(s))

    def module_fact(self, s: Symbols) -> proofs.ModuleFact:
        return proofs.ModuleFact(s[1].text, span=covering(s))

    def by(self, s: Symbols) -> proofs.LeafProof:
        return proofs.LeafProof("BY", _facts(s), span=covering(s))

    def use_or_hide(self, s: Symbols) -> tree.Unit:
        return tree.UseOrHide(s[0].text, _facts(s), span=covering(s))

    def bare_proof(self, s: Symbols) -> proofs.LeafProof:
        return proofs.LeafProof(s[0].text, span=s[0].span)

    def plain_step(self, s: Symbols) -> proofs.ProofStep:
        return _step(s, "", s[1:])

    def define_step(self, s: Symbols) -> proofs.ProofStep:
        return _step(s, "DEFINE", s[2])

    def keyword_step(self, s: Symbols) -> proofs.ProofStep:
        return _step(s, s[1].text, s[2:])

    def witness_step(self, s: Symbols) -> proofs.ProofStep:
        return _step(s, "WITNESS", s[2])

    def binding_step(self, s: Symbols) -> proofs.ProofStep:
        return replace(_step(s, s[1].text, s[4:]), bounds=tuple(s[2]))


def _facts(s: Symbols) -> proofs.Facts:
    _, only, facts, _, definitions = s
    return proofs.Facts(bool(only), all_bare(facts), all_bare(definitions), span=covering(s))


def _step(s: Symbols, keyword: str, items: Symbols) -> proofs.ProofStep:
    return proofs.ProofStep(s[0].text.rstrip("."), keyword, (), all_bare(items), span=covering(s))


def _level(step: proofs.ProofStep, implied: int) -> int:
    written = step.name[1 : step.name.index(">")]
    return int(written[-9:]) if written.isdigit() else implied


def _take_proof(parts: deque[Any], outer: int, depth: int) -> tree.Node | None:
    """Remove the proof, if any, of the theorem or of the step at level `outer` just before."""
    if not parts:
        return None
    if announced := isinstance(parts[0], Token):
        keyword = parts.popleft()
        if not parts or isinstance(parts[0], Token):
            raise Fault(keyword.span.end, "expected `BY`, `OBVIOUS`, `OMITTED` or a step")
    first = parts[0]
    if isinstance(first, proofs.LeafProof):
        parts.popleft()
        return first
    deeper = announced or outer == _OUTSIDE or first.name[1] == "+"
    level = _level(first, outer + 1 if deeper else outer)
    if level > outer:
        return _take_steps(parts, level, depth + 1)
    if deeper:
        raise Fault(first.span.start, f"expected a step of a level above {outer}")
    return None


def _take_steps(parts: deque[Any], level: int, depth: int) -> proofs.Proof:
    if depth > _MAX_LEVELS:
        raise Fault(parts[0].span.start, f"proofs nest deeper than the limit of {_MAX_LEVELS}")
    steps: list[proofs.ProofStep] = []
    while not steps or steps[-1].keyword != "QED":
        if not parts:
            raise Fault(steps[-1].span.end, f"expected a step `<{level}> QED` to end this proof")
        step = parts.popleft()
        fits = isinstance(step, proofs.ProofStep) and _level(step, level) == level
        if not fits or (steps and step.name[1] == "+"):
            raise Fault(step.span.start, f"expected a step of level {level}, up to its `QED`")
        if proof := _take_proof(parts, level, depth):
            if not _needs_proof(step):
                raise Fault(proof.span.start, f"the step `{step.name}` takes no proof")
            span = Span(step.span.start, proof.span.end)
            step = proofs.ProofStep(
                step.name, step.keyword, step.bounds, step.items, proof, span=span
            )
        steps.append(step)
    return proofs.Proof(tuple(steps), span=covering(steps))


def _needs_proof(step: proofs.ProofStep) -> bool:
    if step.keyword:
        return step.keyword in ("QED", "SUFFICES", "CASE", "PICK")
    return isinstance(step.items[0], tree.Expr)
