"""What a check passes over or works round, it says."""

from dataclasses import dataclass

import pytest

from support import module, run_json, write

BANK = """
    EXTENDS Naturals
    VARIABLE balance
    Init == balance = 2
    Pay(bill) == balance >= bill.amount /\\ balance' = balance - bill.amount
    Next == \\E n \\in 0..1 : Pay([amount |-> n])
    Fee(n) == n + 1
    CanPay(n) == balance >= n
    Broke == balance = 0
"""
CODE = """
    def fee(n): return n + 1
    def can_pay(n, *, state): return "nonsense"
    def broke(*, state): return state["balance"] == 0
    def helper(): ...

    class Bank:
        def __init__(self): self.balance = 2
        def pay(self, bill): self.balance -= bill["amount"]
        def state(self): return {"balance": self.balance}
"""


@pytest.fixture
def bank(tmp_path):
    cases = module("Cases", "EXTENDS Bank\nFeeCases == {<<1>>}")
    files = {"Bank.tla": module("Bank", BANK), "Bank.cfg": "INIT Init NEXT Next"}
    return write(tmp_path, files | {"Cases.tla": cases, "bank.py": CODE})


@pytest.mark.parametrize(
    ("options", "uncalled"),
    [([], "fee, can_pay, broke"), (["--cases", "Cases.tla"], "can_pay")],
)
def test_functions_that_stubs_asks_for_and_nothing_calls_are_named(bank, options, uncalled):
    (suite,) = run_json(bank, "check", "Bank.tla", "--impl", "bank.py", *options).json["suites"]
    assert suite["verdict"] == "agree"
    assert (
        f"functions for operators that this run does not call: {uncalled}" in suite["not_checked"]
    )


@dataclass
class Bill:
    amount: int

    def __post_init__(self):
        if not self.amount:
            raise ValueError("a bill is for something")


@pytest.mark.parametrize("annotation", [Bill, Bill | None])
def test_an_argument_that_its_constructor_refuses_is_an_error(check, bank, annotation):
    class Driver:
        balance = 2

        def pay(self, bill: annotation):
            self.balance -= bill.amount if isinstance(bill, Bill) else bill["amount"]

        def state(self):
            return {"balance": self.balance}

    (error,) = check(Driver, bank / "Bank.tla")["errors"]
    assert "`bill` of pay() rejects a value" in error["message"]
    assert "ValueError: a bill is for something" in error["message"]


def test_a_constructor_may_refuse_the_argument_of_a_disabled_call(check, bank):
    class Driver:
        balance, rejects = 2, ValueError

        def pay(self, bill: Bill):
            if not isinstance(bill, Bill) or bill.amount > self.balance:
                raise ValueError
            self.balance -= bill.amount

        def state(self):
            return {"balance": self.balance}

    write(
        bank,
        {"Bank.tla": module("Bank", BANK.replace("balance >= b", "balance \\in 1..2 /\\ 0 < b"))},
    )
    assert check(Driver, bank / "Bank.tla")["exhaustive"]
