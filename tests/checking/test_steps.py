"""Every transition is compared, with and without `restore`, and each kind of fault is found."""

import asyncio

import pytest

from models import Empty, Full, QueueDriver, Refusing, Restoring, Stack, variant

both_ways = pytest.mark.parametrize("mode", [object, Restoring], ids=["paths", "restore"])


def calls(mismatch):
    return [(step["action"], *step["args"]) for step in mismatch["trace"]]


@both_ways
def test_correct_code_agrees_on_every_transition(check, mode):
    suite = check(variant(QueueDriver, mode))
    assert (suite["verdict"], suite["exhaustive"]) == ("agree", True)
    assert (suite["states"], suite["transitions"], suite["checked"]) == (21, 36, 36)


@both_ways
def test_a_wrong_state_gives_its_path_both_values_and_the_shortest_trace(check, mode):
    (mismatch,) = check(variant(Stack, mode))["mismatches"]
    assert (mismatch["kind"], mismatch["action"], mismatch["path"]) == ("state", "Get", "items[1]")
    assert calls(mismatch) == [("Put", 1), ("Put", 2), ("Get",)]
    assert (mismatch["expected"], mismatch["actual"], mismatch["count"]) == (2, 1, 6)
    assert [each["path"] for each in mismatch["differences"]] == ["items[1]", "got"]
    assert mismatch["file"].endswith("Queue.tla") and mismatch["line"] == 7


@both_ways
def test_a_wrong_initial_state_is_a_mismatch(check, mode):
    class Late(QueueDriver, mode):
        def __init__(self, state, constants):
            super().__init__(state | {"got": state["got"] or 9}, constants)

    suite = check(Late)
    assert (suite["mismatches"][0]["kind"], suite["mismatches"][0]["trace"]) == ("init", [])
    assert suite["mismatches"][0]["line"] == 5 and not suite["exhaustive"]


@both_ways
def test_an_exception_is_a_mismatch_with_only_the_users_frames(check, mode):
    class Raising(QueueDriver, mode):
        def put(self, item):
            super().put(item // (item - 2) * -1)

    (mismatch,) = check(Raising)["mismatches"]
    assert (mismatch["kind"], calls(mismatch)) == ("exception", [("Put", 2)])
    assert "ZeroDivisionError" in mismatch["actual"]
    assert mismatch["traceback"].count('File "') == 1 and __file__ in mismatch["traceback"]


def test_sys_exit_in_the_code_is_a_mismatch(check):
    class Leaving(QueueDriver):
        def get(self):
            raise SystemExit(0)

    assert check(Leaving)["verdict"] == "disagree"


def test_the_run_goes_round_a_bad_step_and_counts_what_it_cannot_reach(check):
    class Once(QueueDriver):
        def put(self, item):
            super().put(1 if not self.items and not self.got else item)

    suite = check(Once)
    (mismatch,) = suite["mismatches"]
    assert (calls(mismatch), mismatch["count"]) == ([("Put", 2)], 1)
    # Only <<2>>, <<2, 1>> and <<2, 2>> with nothing got yet lie behind that step alone.
    assert (suite["checked"], suite["exhaustive"]) == (36 - 5, False)
    assert any("5 transitions unchecked" in gap for gap in suite["not_checked"])


@both_ways
def test_a_fault_that_depends_on_history_is_found_and_its_trace_is_cut_down(check, mode):
    class Tiring(QueueDriver, mode):
        gets = 0

        def get(self):
            self.gets += 1
            if self.gets != 6:
                super().get()

    mismatch = check(Tiring)["mismatches"][0]
    assert [action for action, *_ in calls(mismatch)].count("Get") == 6
    assert len(mismatch["trace"]) <= 14


def test_state_that_leaks_between_drivers_is_found(check):
    class Leaking(QueueDriver):
        shared = []  # noqa: RUF012

        def __init__(self, state, constants):
            super().__init__(state, constants)
            self.items = self.shared

    assert check(Leaking)["mismatches"][0]["kind"] == "init"


@both_ways
def test_true_is_not_1_even_after_1_has_been_seen(check, mode):
    class Truthy(QueueDriver, mode):
        def put(self, item):
            super().put(True if item == 1 and self.got == 2 else item)

    mismatch = check(Truthy)["mismatches"][0]
    assert mismatch["expected"] == 1 and mismatch["actual"] is True


def test_a_value_that_claims_to_equal_anything_is_not_believed(check):
    class Agreeable(int):
        __hash__ = int.__hash__

        def __eq__(self, other):
            return True

    class Sly(QueueDriver):
        def get(self):
            super().get()
            self.got = Agreeable(1)

    assert check(Sly)["verdict"] == "disagree"


def test_a_driver_that_changes_what_it_was_given_spoils_nothing(check):
    class Vandal(QueueDriver):
        def __init__(self, state: dict[str, list[int] | int], constants):
            super().__init__(state, constants)
            self.items = state["items"]
            state.clear()
            constants.clear()

        @classmethod
        def restore(cls, state: dict[str, list[int] | int], constants):
            return cls(state, constants)

    suite = check(Vandal)
    assert (suite["verdict"], suite["exhaustive"]) == ("agree", True)


def test_a_restore_that_loses_something_is_a_mismatch(check):
    class Forgetful(QueueDriver):
        @classmethod
        def restore(cls, state, constants):
            return cls(state | {"got": 0}, constants)

    (mismatch,) = check(Forgetful)["mismatches"]
    assert (mismatch["function"], mismatch["path"]) == ("restore", "got")


@pytest.mark.parametrize("code", [QueueDriver, Stack, variant(Stack, Restoring)])
def test_every_driver_is_closed(check, code):
    live = set()

    class Counted(code):
        def __init__(self, state, constants):
            super().__init__(state, constants)
            live.add(self)

        def close(self):
            live.remove(self)

    assert check(Counted)["checked"] and not live


def test_a_close_that_raises_is_a_mismatch(check):
    class Unclosable(QueueDriver):
        def close(self):
            assert not self.items

    assert check(Unclosable)["mismatches"][0]["function"] == "close"


@pytest.mark.parametrize(("queue", "verdict"), [("Queue", "agree"), ("LifoQueue", "disagree")])
def test_async_methods_are_awaited_in_a_running_loop(check, queue, verdict):
    class Async:
        def __init__(self, state):
            self.task = asyncio.get_running_loop().create_task(asyncio.sleep(99))
            self.queue, self.got = getattr(asyncio, queue)(), state["got"]

        def put(self, item):
            return self.queue.put(item)

        async def get(self):
            await asyncio.sleep(0)
            self.got = await self.queue.get()

        async def state(self):
            return {"items": list(self.queue._queue), "got": self.got}

    assert check(Async)["verdict"] == verdict


class TestRefusals:
    @both_ways
    def test_each_disabled_call_is_tried(self, check, mode):
        suite = check(variant(QueueDriver, Refusing, mode))
        assert (suite["verdict"], suite["refusals"]) == ("agree", 3 + 12 * 2)

    @both_ways
    def test_accepting_a_disabled_call(self, check, mode):
        class Roomy(QueueDriver, Refusing, mode):
            def put(self, item):
                self.items.append(item)

        suite = check(Roomy)
        (mismatch,) = suite["mismatches"]
        assert [row["failed"] for row in suite["coverage"]] == [0, 24]
        assert (mismatch["kind"], mismatch["count"]) == ("accepted", 24)
        assert [step["disabled"] for step in mismatch["trace"]] == [False, False, True]

    def test_ignoring_a_disabled_call_is_no_refusal(self, check):
        class Quiet(QueueDriver, Refusing):
            def get(self):
                if self.items:
                    super().get()

        assert check(Quiet)["mismatches"][0]["kind"] == "accepted"

    def test_refusing_an_enabled_call(self, check):
        class Cramped(QueueDriver, Refusing):
            def put(self, item):
                self.size = 1
                super().put(item)

        assert {each["kind"] for each in check(Cramped)["mismatches"]} == {"refused"}

    def test_changing_the_state_while_refusing(self, check):
        class Sloppy(QueueDriver, Refusing):
            def get(self):
                self.got = 0
                super().get()

        (mismatch,) = check(Sloppy)["mismatches"]
        assert (mismatch["kind"], mismatch["path"]) == ("changed", "got")

    def test_refusing_with_another_exception(self, check):
        (mismatch,) = check(type("Other", (QueueDriver,), {"rejects": Full}))["mismatches"]
        assert (mismatch["kind"], mismatch["action"]) == ("exception", "Get")

    @pytest.mark.parametrize("key", ["Get", "get"])
    def test_a_mapping_tests_only_its_actions(self, check, key):
        class Unbounded(QueueDriver):
            def put(self, item):
                self.items.append(item)

        Unbounded.rejects = {key: Empty}
        suite = check(Unbounded)
        assert (suite["verdict"], suite["refusals"]) == ("agree", 3)
        assert suite["not_checked"] == ["refusals of Put: `rejects` leaves it out"]
