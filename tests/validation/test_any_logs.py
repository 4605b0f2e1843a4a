"""On random logs, the search gives the verdict that trying every order in Python gives."""

import random
from collections import Counter
from functools import cache

import pytest

from logs_support import MAIL_OPTIONS, searcher, write_logs, write_mail

NODES = ("n1", "n2")
START = (0, 0), (), ()


def delivered(state):
    """The state, and those that deliveries lead to."""
    sent, wire, inbox = state
    return [(sent, wire[count:], inbox + wire[:count]) for count in range(len(wire) + 1)]


def results(line, state):
    for sent, wire, inbox in delivered(state):
        if line["action"] == "Send":
            (node,) = line["args"]
            counts = tuple(n + (each == node) for n, each in zip(sent, NODES, strict=True))
            ends = [(counts, (*wire, node), inbox)]
        elif line.get("refused"):
            ends = [] if inbox else [(sent, wire, inbox)]
        else:
            fits = inbox and line.get("result", inbox[0]) == inbox[0]
            ends = [(sent, wire, inbox[1:])] if fits else []
        for end in (each for middle in ends for each in delivered(middle)):
            shown = {"sent[n1]": end[0][0], "inbox": [{"fromNode": each} for each in end[2]]}
            if all(shown[key] == value for key, value in line.get("state", {}).items()):
                yield end


def precedes(first, second, skew):
    is_same_log = first["log"] == second["log"]
    slack = 0 if is_same_log else 2 * skew
    if "start" in first:
        return first["end"] is not None and first["end"] + slack < second["start"]
    if "clock" in first:
        pairs = zip(first["clock"], second["clock"], strict=True)
        return first is not second and all(one <= other for one, other in pairs)
    if is_same_log:
        return first["number"] < second["number"]
    return "time" in first and first["time"] + slack < second["time"]


def some_order_is_allowed(lines, skew):
    @cache
    def goes_on(left, state):
        if all(lines[at].get("end", 0) is None for at in left):
            return True
        ready = [at for at in left if not any(precedes(lines[e], lines[at], skew) for e in left)]
        return any(goes_on(left - {at}, end) for at in ready for end in results(lines[at], state))

    return goes_on(frozenset(range(len(lines))), START)


def random_lines(chance, kind):
    """A run that is mostly one of the spec's, in up to three logs."""
    lines, queue, count, clocks = [], [], 0, [[0] * 3 for _ in range(3)]
    for number in range(chance.randint(2, 9)):
        log, node = chance.randrange(3), chance.choice(NODES)
        if not queue or chance.random() < 0.45:
            line = {"action": "Send", "args": [node]}
            queue.append(node)
            count += node == "n1"
        elif chance.random() < 0.15:
            line = {"action": "Read", "refused": True}
        else:
            line = {"action": "Read", "result": queue.pop(0 if chance.random() < 0.6 else -1)}
        if chance.random() < 0.3:
            line["state"] = {"sent[n1]": count - (chance.random() < 0.4)}
        elif chance.random() < 0.2:
            line["state"] = {"inbox": [{"fromNode": each} for each in queue[-1:]]}
        if kind == "interval":
            end = None if number and chance.random() < 0.2 else number + chance.randint(0, 2)
            line |= {"start": number - chance.randint(0, 2), "end": end}
            for key in ("result", "refused") if end is None else ():
                line.pop(key, None)
        elif kind == "time":
            line["time"] = number // 2
        elif kind == "clock":
            seen = chance.choice(clocks)
            clocks[log] = [*map(max, clocks[log], seen)]
            clocks[log][log] += 1
            line["clock"] = clocks[log]
        lines.append(line | {"log": log, "number": number})
    return lines


@pytest.fixture(scope="module")
def allows(tmp_path_factory):
    with searcher(
        write_mail(tmp_path_factory.mktemp("mail")) / "Mail.tla", invariants=False, **MAIL_OPTIONS
    ) as ask:
        yield ask


@pytest.mark.parametrize("kind", ["file", "interval", "time", "clock"])
def test_the_verdict_is_that_of_trying_every_order(tmp_path, allows, kind):
    chance, verdicts = random.Random(kind), Counter()
    for _ in range(150):
        lines, skew = random_lines(chance, kind), chance.choice([0, 0, 0.5])
        is_one_log = kind == "clock" and chance.random() < 0.3
        logs = {
            f"log{at}": [each for each in lines if (0 if is_one_log else each["log"]) == at]
            for at in range(3)
        }
        expected = some_order_is_allowed(lines, skew)
        assert allows(write_logs(tmp_path, **logs), skew) == expected, (lines, skew)
        verdicts[expected] += 1
    assert min(verdicts[True], verdicts[False]) >= 15
