"""The declared options as options of a command."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import click

from tlaconform.project import option_types
from tlaconform.project.options import FLAGS, OPTIONS, declared
from tlaconform.project.overrides import Overrides, read_option

Command = Callable[..., int]
PATH = click.Path(path_type=Path)
FILE = click.Path(dir_okay=False, path_type=Path)


def with_options(*wanted: type | str) -> Callable[[Command], Command]:
    """Give a command these groups of options and single options, in its parameter `overrides`."""
    names = [n for each in wanted for n in ([each] if isinstance(each, str) else declared(each))]

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def run(**params: Any) -> int:
            words = {name: params.pop(name) for name in names}
            values = {name: _read(name, w) for name, w in words.items() if w not in (None, ())}
            return command(**params, overrides=Overrides(values))

        for name in reversed(names):
            _click_option(name)(run)
        return run

    return decorate


def repeated_options(*, without: tuple[str, ...] = ()) -> Iterator[str]:
    """The words that give another command the declared options of the one that is running."""
    for name, given in click.get_current_context().params.items():
        if name not in OPTIONS or name in without or given is None:
            continue
        if isinstance(given, bool):
            yield FLAGS[name] if given else _negated(FLAGS[name])
        else:
            for word in given if OPTIONS[name].repeats else [given]:
                yield from (FLAGS[name], str(word))


def _click_option(name: str) -> Callable[[Command], Command]:
    """click only collects the words, so that a bad one gets the error that it gets in a suite."""
    option, flag = OPTIONS[name], FLAGS[name]
    if option.type is option_types.SWITCH:
        return click.option(f"{flag}/{_negated(flag)}", name, default=None, help=option.help)
    return click.option(
        flag,
        name,
        type=click.Path() if option.type in (option_types.PATH, option_types.CASES) else str,
        multiple=option.repeats,
        metavar=option.metavar,
        help=option.help,
    )


def _negated(flag: str) -> str:
    return flag.replace("--", "--no-", 1)


def _read(name: str, given: Any) -> Any:
    def from_text(word: str) -> object:
        with suppress(ValueError):
            return OPTIONS[name].type.from_text(word)
        return word

    value = [*map(from_text, given)] if OPTIONS[name].repeats else from_text(given)
    return read_option(name, value, label=FLAGS[name])
