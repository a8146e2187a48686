"""A pit where odd rules change in mid-play, anything is amended, and every mistake is made."""

from decimal import Decimal

from tests.support.controls import EVERYTHING, ORIGIN, Controlled, key, officers, sign
from tests.support.play import APPROVAL, deal
from tests.verifier.agreement.odd_rules import (
    DECIMALS,
    DECK,
    cards_in,
    converted,
    odd_rules,
    stacked_cards,
)

BETS = ["ante", "bonus", "progressive", "flop", "turn", "river"]
PLAYERS = ["ann", "bo", "Cy Ü", 7, "a-player-whose-name-is-longer-than-most", '"\\/']
OPERATORS = ["acme", "acme", "acme", "博彩"]
PLACES = [0, 1, 2, 3, 10, "dealer", "flop", "turn", "river"]


def wild_night(random, pit, steps, controls_from=None):
    """Well-formed events. The pit gains controls at the step `controls_from`, if there is one."""
    night = _Night(random, pit)
    for step in range(steps):
        if step == controls_from:
            night.control(**night.settings())
        night.step()
    return night.events


def signed_again(event):
    """By those who had signed it before it was changed."""
    signers = [each["key"].partition("+")[0] for each in event.get("signatures", [])]
    return sign(event, *signers) if signers else event


class _Night(Controlled):
    def __init__(self, random, pit):
        super().__init__(pit, publish=False, at_once=False)
        self.random, self.base = random, random.choice(list(DECIMALS))
        self.rules, self.opened, self.playing, self.held = None, ["never"], {}, []

    def again(self, event):
        result = super().again(event)
        self.held += [each for each in result.paid if each.get("hold")]
        if event["type"] == "rules_published" and result.said == "accepted":
            self.rules, self.base = event["rules"], event["rules"]["base_currency"]
        return result

    def step(self):
        random = self.random
        if self.rules is None:
            return random.choice([self.new_rules, self.new_rules, self.stray_move])()
        if len(self.playing) < random.choice([1, 1, 3]):
            self.opened.append(round := f"r{len(self.opened)}")
            self.playing[round] = self.a_round(round)
        self.round = random.choice(list(self.playing))
        if random.random() < 0.85:
            return next(self.playing[self.round], None) or self.playing.pop(self.round)
        mishaps = {self.stray_move: 8, self.changed_copy: 6, self.amendment: 6, self.new_rules: 2}
        mishaps |= {self.moved_jackpot: 2} | ({self.officers_work: 6} if self.under else {})
        return random.choices(list(mishaps), list(mishaps.values()))[0]()

    def a_round(self, round):
        random, rules, table = self.random, self.rules, self.random.choice(["T1", "T1", "T2"])
        yield self.open(round, table)
        limits, players = rules["table_limits"].get(table, rules["limits"]), []
        for player in random.sample(PLAYERS, random.choice([0, 1, 1, 2, 3, 6])):
            code, seat = (
                random.choice(list(rules["currencies"])),
                random.choice([1, rules["seats"]]),
            )
            who = {"player": player, "operator": random.choice(OPERATORS), "currency": code}
            ante = self.near(rules, code, limits["ante_min"], limits["ante_max"])
            yield self.ante(seat=seat, amount=ante, **who)
            players.append((who, seat, ante))
            if random.random() < 0.6:
                bonus = self.near(rules, code, limits["bonus_min"], limits["bonus_max"])
                yield self.bet("bonus", bonus, **who)
            if random.random() < 0.9:
                yield self.bet(
                    "progressive", self.near(rules, code, rules["progressive"]["stake"]), **who
                )
        yield self.close_betting()
        seats = sorted({seat for _, seat, _ in players})
        cards = stacked_cards(random, seats)
        for place in [*seats, "flop", "turn", "river", "dealer"]:
            for who, _, ante in players if place in BETS else []:
                if (luck := random.random()) < (0.85 if place == "flop" else 0.3):
                    yield self.bet(place, ante * (2 if place == "flop" else 1), **who)
                elif luck > 0.9:
                    action = random.choice(["fold", "check", "no_funds", "no_funds"])
                    yield self.decide(place, action, who["player"], operator=who["operator"])
            if place in seats or random.random() < 0.98:
                yield self.deal(place, cards[place])
        yield self.close()

    def near(self, rules, code, *limits):
        """Usually just at one of these limits, and now and then just beside it."""
        miss = self.random.choice([0] * 18 + [-1, 1])
        return max(1, converted(rules, self.random.choice(limits), code) + miss)

    def any_cards(self, place):
        return " ".join(self.random.choices(DECK, k=cards_in(place)))

    def approval(self):
        odd = [{"approved_by": "kim"}, {"requested_by": "ana"}]
        odd += [{"by": []}, {"by": ["kim", "flo"]}, {"under": self.under - 1}] * bool(self.under)
        return APPROVAL | (self.random.choice(odd) if self.random.random() < 0.1 else {})

    def new_rules(self):
        base = self.base if self.random.random() < 0.9 else "USD"
        return self.send("rules_published", rules=odd_rules(self.random, base), **self.approval())

    def moved_jackpot(self):
        """To the seed or the ceiling, or just past, or far up."""
        now = {name: int(Decimal(figure)) for name, figure in self.jackpot.items()}
        progressive, miss = self.rules["progressive"], self.random.choice([-1, 0, 0, 1])
        aim = self.random.choice([progressive["seed"], progressive["ceiling"] or 10**13]) + miss
        reserve = self.random.choice([0, 50, miss - now["reserve"]])
        meter, reserve = (max(-(10**12), min(n, 10**12)) for n in (aim - now["meter"], reserve))
        return self.send("jackpot_adjusted", meter=meter, reserve=reserve, **self.approval())

    def stray_move(self):
        random, place = self.random, self.random.choice(PLACES)
        who = {"player": random.choice(PLAYERS), "operator": random.choice(OPERATORS)}
        wager = {"currency": random.choice([self.base, "usd"]), "seat": random.randint(0, 3)}
        return random.choice(
            [
                lambda: self.bet(random.choice(BETS), random.choice([1, 10**12]), **who | wager),
                lambda: self.decide(
                    random.choice(BETS[3:]), random.choice(["fold", "check"]), **who
                ),
                lambda: self.deal(place, self.any_cards(place)),
                lambda: self.send(random.choice(["betting_closed", "round_closed"])),
            ]
        )()

    def changed_copy(self):
        """An earlier event as it was, or with another id, time, round or debit."""
        random, number = self.random, len(self.events)
        earlier = random.choice(self.events[-random.choice([3, 30, number]) :])
        others = {"id": f"c{number}", "at": "2026-03-02 04:00:00.5+08:00", "debit": f"c{number}"}
        others["round"] = random.choice(self.opened)
        changes = {name: new for name, new in others.items() if random.random() < 0.4}
        return self.again(signed_again(earlier | {n: changes[n] for n in changes if n in earlier}))

    def amendment(self):
        """Mostly of the last few rounds, so that many are amended more than once."""
        random = self.random
        self.round = random.choice(self.opened[-random.choice([4, 4, 100]) :])
        if (luck := random.random()) < 0.7:
            stacked = stacked_cards(random, [1])
            places = random.choice([list(stacked), random.sample(PLACES, 1), [1], ["dealer"]])
            changes = {place: stacked.get(place) or self.any_cards(place) for place in places}
            return self.correct(changes, **self.approval())
        if luck < 0.82:
            return self.void(**self.approval())
        who = random.choice(PLAYERS), random.choice([self.base, "JPY"])
        fields = {"operator": random.choice(OPERATORS)} | self.approval()
        return self.adjust(random.choice([-(10**12), -1, 700]), *who, **fields)

    def settings(self):
        random = self.random
        may = random.choice([EVERYTHING, random.sample(EVERYTHING, 3)])
        return {
            "officers": officers("kim", "lee") + officers(random.choice(["ana", "flo"]), may=may),
            "tables": random.choice([None, None, None, ["T1"]]),
            "operators": random.choice([None, None, ["acme"]]),
            "table_keys": random.choice([None, None, {"T1": [key("table-1")]}]),
            "hold_from": random.choice([None, {}, {}, {self.base: random.choice([2, 200, 10**6])}]),
            "progressive_open": random.random() < 0.9,
        }

    def officers_work(self):
        random = self.random
        if self.held and random.random() < 0.7:
            held = random.choice(self.held[-6:])
            amount = min(max(1, held["withheld"] + random.choice([0] * 9 + [1])), 2**53 - 1)
            action = random.choice(["release", "forfeit"])
            signers = random.choice([["kim", "lee"]] * 9 + [["lee"]])
            return self.resolve(held, action, amount=amount, by=signers)
        if random.random() < 0.5:
            return self.control(by=random.choice([None, None, ["kim", ORIGIN]]), **self.settings())
        deals = random.choice([self.deals(), self.deals()[1:], [deal("turn", "As")]])
        return self.send(
            "round_closed", by=random.choice([["table-1"], ["kim", "lee"]]), deals=deals
        )
