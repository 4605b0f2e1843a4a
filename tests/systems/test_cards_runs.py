"""Seeded games with the real random generator, logged and then held against Cards.tla."""

import random
from contextlib import suppress

from python_impl.cards import generator
from python_impl.cards.generator import Generator
from python_impl.cards.grammar import Ability, Copy, Kind, Move, Side, Spawn, Transform, Zone
from python_impl.cards.table import BadTarget, Place, Table
from support import ROOT, module, write
from tlaconform.project.settings import Settings
from tlaconform.project.suite import Suite
from tlaconform.recorder import Recorder
from tlaconform.validation.logs import validate_logs
from tlaconform.values.from_python import PythonReader
from tlaconform.values.show import show

MODULES = ROOT / "modules" / "cards"


class Game:
    """Generates cards and fires their effects at random."""

    def __init__(self, seed, log):
        self.chance, self.log = random.Random(seed), log
        self.table = Table(Generator(self.chance))
        self.steps, self.drawn = [], []
        log.init({"table": self.table.cards})

    def turn(self):
        side = self.chance.choice(list(Side))
        places = [
            Place(owner, zone, position)
            for owner in Side
            for zone in Zone
            for position in range(len(self.table.cards[owner][zone]))
        ]
        effects = [e for place in places if place.side is side for e in self.table[place].effects]
        if not effects or self.chance.random() < 0.2:
            self.record("Generate", side, self.draw(self.table.generate(side)))
            return
        effect, place = self.chance.choice(effects), self.chance.choice(places)
        target = {"side": place.side, "zone": place.zone, "index": place.position + 1}
        with suppress(BadTarget):
            if isinstance(effect, Move | Copy):
                getattr(self.table, effect.type)(side, effect, place)
                self.record(effect.type, side, effect, target)
            elif isinstance(effect, Spawn):
                self.record("Spawn", side, effect, self.draw(self.table.spawn(side, effect)))
            elif isinstance(effect, Transform):
                card = self.draw(self.table.transform(effect, place))
                self.record("Transform", effect, target, card)

    def draw(self, card):
        self.drawn.append(card)
        return card

    def record(self, action, *args):
        self.log.step(action, *args, state={"table": self.table.cards})
        self.steps.append((action.capitalize(), args))


def play(folder, seed, turns, **options):
    """The spec tries only its witnesses, well formed or not, so the model gets the cards drawn."""
    with Recorder(folder / "game.jsonl") as log:
        game = Game(seed, log)
        for _ in range(turns):
            game.turn()
    files = {
        "Dealt.tla": module("Dealt", f"EXTENDS MCCards\nDealt == {tla(set(game.drawn))}"),
        "Dealt.cfg": (MODULES / "Runs.cfg").read_text().replace("Playable", "Dealt"),
    }
    settings = Settings(spec=write(folder, files) / "Dealt.tla", libraries=(MODULES,))
    return game, validate_logs(
        Suite(name="", settings=settings, impl="", logs=(folder / "game.jsonl",), **options)
    )


def tla(obj):
    return show(PythonReader([]).read(obj))


def test_a_seeded_game_is_allowed(tmp_path):
    game, result = play(tmp_path, seed=3, turns=30)
    actions = {action for action, _ in game.steps}
    assert actions == {"Generate", "Move", "Copy", "Spawn", "Transform"}
    assert (result.verdict, result.checked, result.hidden) == ("agree", len(game.steps) + 1, ())


def test_a_leader_with_stealth_is_found_where_it_is_generated(tmp_path, monkeypatch):
    allowed = generator.ability_sets
    monkeypatch.setattr(
        generator,
        "ability_sets",
        lambda kind: allowed(Kind.MINION if kind is Kind.LEADER else kind),
    )
    game, result = play(tmp_path, seed=3, turns=15, invariants=False)
    card = next(c for c in game.drawn if c.kind is Kind.LEADER and Ability.STEALTH in c.abilities)
    line = next(line for line, (_, args) in enumerate(game.steps, 2) if card in args)
    assert (result.mismatches[0].line, result.mismatches[0].kind) == (line, "accepted")
    assert show(result.mismatches[0].args[-1]) == tla(card)


def test_a_move_that_leaves_the_card_behind_is_found(tmp_path, monkeypatch):
    monkeypatch.setattr(Table, "move", Table.copy)
    game, result = play(tmp_path, seed=3, turns=15)
    line, args = next((n, args) for n, (name, args) in enumerate(game.steps, 2) if name == "Move")
    assert (result.mismatches[0].line, result.mismatches[0].kind) == (line, "state")
    (difference,) = result.mismatches[0].differences
    assert difference.path.startswith(f"table.{args[2]['side']}.{args[2]['zone']}")
