"""A declaration that would not be read is an error, and the user's own attributes are not."""

import pytest

from models import QueueDriver

RESULT = {"Get": "Head(items)"}


def changed(**members):
    return type("Changed", (QueueDriver,), members)


class RepeatedKey(QueueDriver):
    returns = {"Get": "Head(items)", "Get": "0"}  # noqa: F601, RUF012


class RepeatedMember(QueueDriver):
    internal = ("Get",)
    internal = ("Put",)


@pytest.mark.parametrize(
    ("driver", "said"),
    [
        (changed(return_=RESULT), "Changed.return_ looks like `returns`"),
        (changed(Internal={"Get"}), "looks like `internal`"),
        (changed(reject=(KeyError,)), "looks like `rejects`"),
        (changed(block=["get"]), "looks like `blocks`"),
        (changed(returns={"Get": "Head(items)", "get": "0"}), "Get is given twice"),
        (RepeatedKey, "Get is given twice"),
        (RepeatedMember, "`internal` is given twice"),
        (changed(rejects={"Get": KeyError, "get": IndexError}), "rejects gives Get twice"),
        (changed(__annotations__={"returns": RESULT}), "`returns` is only annotated"),
        (changed(internal=True), "`internal` does not name actions"),
        (changed(returns=3), "`returns` does not map actions to expressions"),
        (changed(never=[len]), "not an action's name in a string"),
        (changed(blocks={"Fetch"}), "the spec has no such action"),
        (changed(returns=property(lambda _: {"get": "0"})), "returns is a property"),
        (lambda state, constants: changed(returns=RESULT)(state, constants), "is not Changed"),
        (changed(returns=RESULT, state=property(QueueDriver.state)), "has no method state()"),
    ],
)
def test_a_declaration_that_would_be_lost_is_an_error(check, driver, said):
    suite = check(driver)
    assert suite["verdict"] == "error" and said in suite["errors"][0]["message"]


def test_an_option_may_not_give_one_action_two_results(check):
    suite = check(QueueDriver, returns=["Get=1", "Get=2"])
    assert "Get is given twice" in suite["errors"][0]["message"]


def test_attributes_that_only_resemble_members_are_the_users_own(check):
    class Rejected(Exception):
        pass

    members = {"results": {"hits": "none"}, "BLOCK": "get", "interval": 5, "Rejected": Rejected}
    assert check(changed(**members, never=lambda self: None))["exhaustive"]
