"""One definition in the user's file, with its docstring and the mark that we put above it."""

from __future__ import annotations

import ast
from collections.abc import Sequence
from dataclasses import dataclass, replace

import libcst as cst

from tlaconform.stubs import marks
from tlaconform.stubs.docstrings import Stamp, is_all_ours

Statement = cst.SimpleStatementLine | cst.BaseCompoundStatement


@dataclass(frozen=True)
class FileEntry:
    """One statement of the user's file or driver class, as libcst has parsed it."""

    node: Statement
    trailer: cst.SimpleStatementLine | None = None
    """The docstring that follows an assignment."""

    @property
    def statements(self) -> list[Statement]:
        return [self.node, *filter(None, [self.trailer])]

    @property
    def name(self) -> str:
        """Empty for what is no plain definition or assignment."""
        if isinstance(self.node, cst.FunctionDef | cst.ClassDef):
            return self.node.name.value
        match self.node:
            case cst.SimpleStatementLine(
                body=[cst.AnnAssign(target=name) | cst.Assign(targets=[cst.AssignTarget(name)])]
            ) if isinstance(name, cst.Name):
                return name.value
        return ""

    @property
    def is_assignment(self) -> bool:
        return isinstance(self.node, cst.SimpleStatementLine) and bool(self.name)

    @property
    def is_constant(self) -> bool:
        """Of the assignments that we write, only constants have annotations."""
        node = self.node
        return isinstance(node, cst.SimpleStatementLine) and isinstance(node.body[0], cst.AnnAssign)

    @property
    def is_preamble(self) -> bool:
        """Whether it is an import, a docstring or a call, which new definitions come after."""
        return isinstance(self.node, cst.SimpleStatementLine) and not self.name

    @property
    def block(self) -> cst.IndentedBlock | None:
        is_definition = isinstance(self.node, cst.FunctionDef | cst.ClassDef)
        body = self.node.body if is_definition else None
        return body if isinstance(body, cst.IndentedBlock) else None

    @property
    def docstring(self) -> str:
        line = self._docstring_line
        return str(ast.literal_eval(code_of(line.body[0]))) if line else ""

    @property
    def stamp(self) -> Stamp | None:
        return Stamp.within(self.docstring)

    @property
    def stamp_now(self) -> Stamp:
        """The stamp that its code would get as it stands."""
        return Stamp.of(code_of(self.node), "")

    @property
    def is_untouched(self) -> bool:
        """Whether its signature, fields or value are as we wrote them."""
        stamp = self.stamp
        return stamp is not None and stamp.code == self.stamp_now.code and not self._has_comments

    @property
    def is_bare_type(self) -> bool:
        """Whether it is a type that we wrote, to which the user added nothing."""
        is_type = not isinstance(self.node, cst.FunctionDef) and not self.is_constant
        has_words = self.comments_above or self.end_comments or not is_all_ours(self.docstring)
        return is_type and not has_words and self.is_untouched

    @property
    def is_unimplemented(self) -> bool:
        if not isinstance(self.node, cst.FunctionDef) or self.block is None:
            return False
        rest = self.block.body[bool(self._docstring_line) :]
        return [code_of(statement).strip() for statement in rest] == ["raise NotImplementedError"]

    @property
    def _has_comments(self) -> bool:
        """Whether there are any in the part that we would write anew."""
        node = self.node
        parts: Sequence[cst.CSTNode] = [node.with_changes(leading_lines=())]
        if isinstance(node, cst.FunctionDef):
            parts = [node.whitespace_before_params, node.params]
        elif isinstance(node, cst.SimpleStatementLine):
            parts = node.body
        found = (comment for part in parts for comment in comments_in(part))
        return any(comment != "# type: ignore[override]" for comment in found)

    @property
    def comments_above(self) -> list[str]:
        return [line.comment.value for line in self.node.leading_lines if line.comment]

    @property
    def end_comments(self) -> list[cst.Comment]:
        """The comments that end the lines of an assignment and of its docstring."""
        lines = (
            statement
            for statement in self.statements
            if isinstance(statement, cst.SimpleStatementLine)
        )
        return [*filter(None, (line.trailing_whitespace.comment for line in lines))]

    @property
    def mark(self) -> str:
        """What our mark above it says, if it has one."""
        return next(filter(None, map(marks.mark_in, self.comments_above)), "")

    def with_mark(self, mark: str, code: str = "") -> FileEntry:
        """With this mark, or with none if it is empty, in place of the old one."""
        lines = self.node.leading_lines
        comments = [line.comment.value if line.comment else "" for line in lines]
        kept = [lines[position] for position in marks.without_marks(comments)]
        added = marks.comments_of(mark, code) if mark else []
        kept += [cst.EmptyLine(comment=cst.Comment(text)) for text in added]
        return replace(self, node=self.node.with_changes(leading_lines=kept))

    def with_docstring(self, source: str) -> FileEntry:
        body = [cst.Expr(cst.SimpleString(source))]
        old = self._docstring_line
        line = old.with_changes(body=body) if old else cst.SimpleStatementLine(body)
        if self.block is None:
            return replace(self, trailer=line)
        return self.with_block([line, *self.block.body[bool(old) :]])

    def with_block(self, body: Sequence[cst.BaseStatement]) -> FileEntry:
        block = (self.block or cst.IndentedBlock([])).with_changes(body=body)
        return replace(self, node=self.node.with_changes(body=block))

    def with_code_of(self, other: FileEntry) -> FileEntry:
        """With the other's signature, fields or value, and its own docstring and comments."""
        old, new = self.node, other.node
        if isinstance(old, cst.FunctionDef) and isinstance(new, cst.FunctionDef):
            parts = ("whitespace_before_params", "params", "returns")
            return FileEntry(old.with_changes(**{part: getattr(new, part) for part in parts}))
        if isinstance(old, cst.SimpleStatementLine) and isinstance(new, cst.SimpleStatementLine):
            return replace(self, node=old.with_changes(body=new.body))
        ends = (cst.EmptyLine(comment=comment) for comment in self.end_comments)
        return replace(other, node=new.with_changes(leading_lines=[*old.leading_lines, *ends]))

    @property
    def _docstring_line(self) -> cst.SimpleStatementLine | None:
        first = self.block.body[0] if self.block else self.trailer
        return first if _is_string(first) and isinstance(first, cst.SimpleStatementLine) else None


def entries_of(body: Sequence[cst.BaseStatement]) -> list[FileEntry]:
    entries: list[FileEntry] = []
    for node in body:
        follows = entries and entries[-1].is_assignment and not entries[-1].trailer
        if follows and isinstance(node, cst.SimpleStatementLine) and _is_string(node):
            entries[-1] = replace(entries[-1], trailer=node)
        elif isinstance(node, Statement):
            entries.append(FileEntry(node))
    return entries


def comments_in(node: cst.CSTNode) -> list[str]:
    """`libcst.matchers` would find them too, but takes a quarter of a second to import."""
    finder = _CommentFinder()
    node.visit(finder)
    return finder.comments


class _CommentFinder(cst.CSTVisitor):
    def __init__(self) -> None:
        super().__init__()
        self.comments: list[str] = []

    def visit_Comment(self, node: cst.Comment) -> None:
        self.comments.append(node.value)


def code_of(node: cst.CSTNode) -> str:
    return cst.Module([]).code_for_node(node)


def _is_string(node: cst.CSTNode | None) -> bool:
    match node:
        case cst.SimpleStatementLine(body=[cst.Expr(value=cst.SimpleString() as string)]):
            return "b" not in string.prefix
    return False
