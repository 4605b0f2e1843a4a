"""Drivers for Dice. The environment's FAULT plants a fault, and ROLL and BIAS fix the choices."""

import os
import random

from shelves import fault

_chance = random.Random(0)


class Dice:
    rejects = {"Cash": (PermissionError,)}  # noqa: RUF012

    def __init__(self, constants):
        self.face, self.points, self.owner = 0, 0, "Nobody"
        self.bias, self.nobody = int(os.environ.get("BIAS", 0)), constants["Nobody"]

    def roll(self):
        self.face = 9 if fault("roll") else int(os.environ.get("ROLL", _chance.randint(1, 8)))

    def score(self):
        self.points = self.face + self.bias + fault("score")

    def leave(self, tip):
        self.points = 1 if fault("tip") else tip
        self.owner = "Nobody" if fault("name") else self.nobody

    def cash(self):
        if fault("cash"):
            return
        if self.face or not self.bias:
            raise PermissionError
        self.face = 8

    def state(self):
        return {"face": self.face, "score": self.points, "owner": self.owner}


class Outer(Dice):
    """One method for Play, in place of one for each of its actions."""

    roll = score = None

    def play(self):
        (Dice.score if self.face else Dice.roll)(self)


class Told(Dice):
    """It reads the hidden variable, so it has no choice about it."""

    def __init__(self, state, constants):
        super().__init__(constants)
        self.bias = 100 - state["bias"] if fault("bias") else state["bias"]

    rejects = ()

    def cash(self):
        self.face = 8
