"""Getting a suite's behaviour. Under pytest-xdist, only the controller runs TLC.

A worker asks over a channel of its own connection, so it needs no Java and no shared folder.
"""

from __future__ import annotations

import os
import pickle
import threading
from dataclasses import astuple
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

from tlaconform.errors import Location, TlaconformError

if TYPE_CHECKING:
    from tlaconform.checking.host import DriverTraits
    from tlaconform.checking.pieces import SpecAnswer
    from tlaconform.project.suite import Suite

_CHANNEL = "tlaconform_channel"
_Question = tuple[str, str, bool, tuple[Any, ...], tuple[Any, ...]]
"""A suite, its project, whether disabled calls are tried, its methods and its declarations."""
_Answer = tuple[str, dict[str, str], list[str]] | bytes
"""A `SpecAnswer` with its behaviour as the text of a trace, or else a pickled error."""
_ANSWERS = pytest.StashKey[dict[object, _Answer]]()
_LOCK = threading.Lock()


def ask_spec(
    suite: Suite, project: Path, traits: DriverTraits, config: pytest.Config
) -> SpecAnswer:
    """Run TLC or read the suite's trace. A worker of pytest-xdist has the controller do that."""
    from tlaconform.checking.pieces import SpecAnswer
    from tlaconform.traces.format import load_trace

    channel = getattr(config, "workerinput", {}).get(_CHANNEL)
    if channel is None:
        return _ask_here(suite, traits)
    path = Path(os.path.relpath(project, config.rootpath)).as_posix()
    declarations = tuple(map(astuple, traits.declarations))  # the channel takes only plain data
    channel.send((suite.name, path, traits.tries_disabled_calls, traits.methods, declarations))
    answer: _Answer = channel.receive()
    if isinstance(answer, bytes):
        raise pickle.loads(answer)
    text, files, operators = answer
    return SpecAnswer(load_trace(suite.name, text), files, operators)


def offer_tlc(node: Any) -> None:
    """Give a worker that the controller is starting its channel."""
    channel = node.workerinput[_CHANNEL] = node.gateway.newchannel()
    channel.setcallback(partial(_answer, node.config, channel))


def _answer(config: pytest.Config, channel: Any, question: _Question) -> None:
    from tlaconform.checking.host import DriverTraits
    from tlaconform.project.suite import load_suites, nearby
    from tlaconform.statespace.declarations import Declaration
    from tlaconform.traces.format import dump_trace

    name, project, refusals, methods, entries = question
    declarations = tuple(
        Declaration(member, action, text, place and Location(*place))
        for member, action, text, place in entries
    )
    traits = DriverTraits(tries_disabled_calls=refusals, methods=methods, declarations=declarations)
    with _LOCK:
        answers = config.stash.setdefault(_ANSWERS, {})
        if question not in answers:
            try:
                (suite,) = load_suites([name], nearby(config.rootpath / project))
                behaviour, files, operators = _ask_here(suite, traits)
                answers[question] = dump_trace(behaviour), files, [*operators]
            except TlaconformError as error:
                answers[question] = pickle.dumps(error)
            except Exception as error:  # the worker waits for an answer, whatever went wrong
                answers[question] = pickle.dumps(TlaconformError(str(error) or repr(error)))
    channel.send(answers[question])


def _ask_here(suite: Suite, traits: DriverTraits) -> SpecAnswer:
    from tlaconform.checking.behaviour import behaviour_for, finding_counterexample
    from tlaconform.checking.check import signatures_of
    from tlaconform.checking.inner_actions import as_driven
    from tlaconform.checking.pieces import SpecAnswer
    from tlaconform.checking.uncalled import operator_names
    from tlaconform.project.model import Model

    if suite.settings is None:
        from tlaconform.validation.recorded import load_recorded

        return SpecAnswer(load_recorded(suite.trace or Path(), None), {}, [])
    model = as_driven(Model(suite.settings), traits.methods, traits.declarations)
    with finding_counterexample(model, traits):
        behaviour = behaviour_for(suite, model, traits, partial(signatures_of, suite))
    return SpecAnswer(behaviour, model.files, operator_names(model))
