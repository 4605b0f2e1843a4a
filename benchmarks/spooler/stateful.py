"""The spooler under Hypothesis's stateful testing, with a Python model in place of the spec.

    python stateful.py DRIVER SEED EXAMPLES

The constants are those of Large.cfg, and the driver is the one that tlaconform gets. Each rule is
offered only where the model enables it. One more rule makes a call that the model disables, since
tlaconform tests refusals too. The settings are the default ones, but for the number of examples
and for the database of earlier failures, which a cold run must not have.
"""

import sys
from dataclasses import replace

from faults import FAULTS
from hypothesis import seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)
from spooler import LARGE_CONSTANTS, Job, Refused, SpoolerDriver, State, all_calls

USERS, PRINTERS, CAPACITY, MAX_CREDIT, MAX_TRIES = LARGE_CONSTANTS.values()
CALLS = [call for call in all_calls(LARGE_CONSTANTS) if call != ("toggle",)]


def ordered(jobs: list[Job]) -> list[Job]:
    return sorted(jobs, key=lambda job: not job.urgent)


class SpoolerMachine(RuleBasedStateMachine):
    driver_type = SpoolerDriver
    compared = 0

    def __init__(self) -> None:
        super().__init__()
        self.driver = self.driver_type(LARGE_CONSTANTS)
        self.model = State([], dict.fromkeys(PRINTERS), dict.fromkeys(USERS, MAX_CREDIT), False)

    def payers(self) -> list[str]:
        has_room = len(self.model.queue) < CAPACITY
        return [user for user in USERS if has_room and self.model.credit[user]]

    def owners(self) -> list[str]:
        return sorted({job.owner for job in self.model.queue})

    def without_credit(self) -> list[str]:
        return [user for user in USERS if not self.model.credit[user]]

    def busy(self) -> list[str]:
        return [printer for printer, job in self.model.printing.items() if job]

    def can_start(self) -> bool:
        return not self.model.paused and bool(self.model.queue) and self.busy() != PRINTERS

    def is_enabled(self, name: str, subject: str = "", *_: object) -> bool:
        if name == "start":
            return self.can_start()
        subjects = {"submit": self.payers, "cancel": self.owners, "top_up": self.without_credit}
        return subject in subjects.get(name, self.busy)()

    def refund(self, user: str) -> None:
        self.model.credit[user] = min(self.model.credit[user] + 1, MAX_CREDIT)

    @precondition(payers)
    @rule(data=st.data(), urgent=st.booleans())
    def submit(self, data: st.DataObject, urgent: bool) -> None:
        user = data.draw(st.sampled_from(self.payers()))
        self.driver.submit(user, urgent)
        self.model.queue = ordered([*self.model.queue, Job(user, urgent)])
        self.model.credit[user] -= 1

    @precondition(owners)
    @rule(data=st.data())
    def cancel(self, data: st.DataObject) -> None:
        user = data.draw(st.sampled_from(self.owners()))
        self.driver.cancel(user)
        self.model.queue.remove(next(job for job in self.model.queue if job.owner == user))
        self.refund(user)

    @precondition(can_start)
    @rule()
    def start(self) -> None:
        self.driver.start()
        printing = self.driver.state().printing
        (chosen,) = (name for name in PRINTERS if printing[name] and not self.model.printing[name])
        self.model.printing[chosen] = self.model.queue.pop(0)

    @precondition(busy)
    @rule(data=st.data())
    def finish(self, data: st.DataObject) -> None:
        printer = data.draw(st.sampled_from(self.busy()))
        self.driver.finish(printer)
        self.model.printing[printer] = None

    @precondition(busy)
    @rule(data=st.data())
    def jam(self, data: st.DataObject) -> None:
        printer = data.draw(st.sampled_from(self.busy()))
        self.driver.jam(printer)
        job, self.model.printing[printer] = self.model.printing[printer], None
        if job.tries + 1 < MAX_TRIES and len(self.model.queue) < CAPACITY:
            self.model.queue = ordered([replace(job, tries=job.tries + 1), *self.model.queue])
        else:
            self.refund(job.owner)

    @precondition(without_credit)
    @rule(data=st.data())
    def top_up(self, data: st.DataObject) -> None:
        user = data.draw(st.sampled_from(self.without_credit()))
        self.driver.top_up(user)
        self.model.credit[user] = MAX_CREDIT

    @rule()
    def toggle(self) -> None:
        self.driver.toggle()
        self.model.paused = not self.model.paused

    @rule(data=st.data())
    def refuse(self, data: st.DataObject) -> None:
        name, *args = data.draw(st.sampled_from([c for c in CALLS if not self.is_enabled(*c)]))
        try:
            getattr(self.driver, name)(*args)
        except Refused:
            return
        raise AssertionError(f"{name} is not refused")

    @invariant()
    def agrees(self) -> None:
        SpoolerMachine.compared += 1
        assert self.driver.state() == self.model


def main(driver: str, seed_number: str, examples: str) -> int:
    """Print the number of states compared. Exit with 1 once a failure is found and shrunk."""
    SpoolerMachine.driver_type = FAULTS.get(driver, SpoolerDriver)
    chosen = settings(SpoolerMachine.TestCase.settings, max_examples=int(examples), database=None)
    try:
        run_state_machine_as_test(seed(int(seed_number))(SpoolerMachine), settings=chosen)
    except Exception as error:
        print(f"found: {error!r}")
        return 1
    print(SpoolerMachine.compared)
    return 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
