"""Getting a suite's behaviour. Under pytest-xdist, only the controller runs TLC.

A worker asks over a channel of its own connection, so it needs no Java and no shared folder.
"""

from __future__ import annotations

import os
import threading
from dataclasses import astuple
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

from tlaconform.errors import Location, TlaconformError

if TYPE_CHECKING:
    from tlaconform.checking.replayer import DriverTraits
    from tlaconform.project.suite import Suite
    from tlaconform.statespace.declarations import Declarations
    from tlaconform.traces.format import Behaviour

_CHANNEL = "tlaconform_channel"
_Question = tuple[str, str, bool, tuple[str, ...], tuple[Any, ...]]
"""A suite, its project, whether disabled calls are tried, its methods and its declarations."""
_Answer = tuple[str, dict[str, str], list[str], str]
"""The trace's text, the modules' files and the spec's operators, or else the text of an error."""
_ANSWERS = pytest.StashKey[dict[object, _Answer]]()
_LOCK = threading.Lock()


def behaviour_of(
    suite: Suite, project: Path, traits: DriverTraits, config: pytest.Config
) -> tuple[Behaviour, dict[str, str], list[str]]:
    """The behaviour comes with the file of each module, and the names of the spec's operators."""
    channel = getattr(config, "workerinput", {}).get(_CHANNEL)
    if channel is None:
        return _explore(suite, traits.tries_disabled_calls, traits.methods, traits.declarations)
    from tlaconform.traces.format import load_trace

    path = Path(os.path.relpath(project, config.rootpath)).as_posix()
    declarations = tuple(map(astuple, traits.declarations))  # the channel takes only plain data
    channel.send((suite.name, path, traits.tries_disabled_calls, traits.methods, declarations))
    text, files, operators, error = channel.receive()
    if error:
        raise TlaconformError(error)
    return load_trace(suite.name, text), files, operators


def offer_tlc(node: Any) -> None:
    channel = node.workerinput[_CHANNEL] = node.gateway.newchannel()
    channel.setcallback(partial(_answer, node.config, channel))


def _answer(config: pytest.Config, channel: Any, question: _Question) -> None:
    from tlaconform.project.suite import load_suites, nearby
    from tlaconform.statespace.declarations import Declaration
    from tlaconform.traces.format import dump_trace

    name, project, refusals, methods, entries = question
    declarations = tuple(
        Declaration(member, action, text, place and Location(*place))
        for member, action, text, place in entries
    )
    with _LOCK:
        answers = config.stash.setdefault(_ANSWERS, {})
        if question not in answers:
            try:
                (suite,) = load_suites([name], nearby(config.rootpath / project))
                behaviour, files, operators = _explore(suite, refusals, methods, declarations)
                answers[question] = dump_trace(behaviour), files, operators, ""
            except Exception as error:  # the worker waits for an answer, whatever went wrong
                answers[question] = "", {}, [], str(error) or repr(error)
    channel.send(answers[question])


def _explore(
    suite: Suite, refusals: bool, methods: tuple[str, ...], declarations: Declarations
) -> tuple[Behaviour, dict[str, str], list[str]]:
    from tlaconform.checking.behaviour import evaluate_for, explore
    from tlaconform.checking.check import signatures_of
    from tlaconform.checking.inner_actions import with_inner_actions
    from tlaconform.checking.uncalled import operator_names
    from tlaconform.project.model import Model
    from tlaconform.validation.recorded import load_recorded

    if suite.settings is None:
        return load_recorded(suite.trace or Path(), None), {}, []
    model = Model(suite.settings)
    behaviour: Behaviour
    if model.settings.cases:
        behaviour = evaluate_for(suite, model, partial(signatures_of, suite))
    else:
        model = with_inner_actions(model, methods, declarations)
        behaviour = explore(model, refusals=refusals, declarations=declarations)
    return behaviour, model.files, operator_names(model)
