// A verified round: its cards, and the closes and amendments that made it what it is.

const SUITS = { c: "♣", d: "♦", h: "♥", s: "♠" };

function cardsView(cards, selector = "span.cards") {
  const card = ([letter, suit]) => {
    const rank = letter === "T" ? "10" : letter;
    const face = element(`span.card.suit-${suit}`, rank, element("span", `${SUITS[suit]}\ufe0e`));
    face.setAttribute("role", "img");
    face.setAttribute("aria-label", say("card", { rank, suit: word("suits", suit) }).join(""));
    return face;
  };
  return element(selector, cards.map(card));
}

const placeName = ({ to, seat }) => (to === "seat" ? say("seat", { seat }) : word("places", to));

const handView = (hand) =>
  hand &&
  element("p.hand", word("hands", hand.kind), cardsView(hand.best_five, "span.cards.small"));

function roundView({ view }) {
  const dealtTo = (place) => view.cards.find(({ to }) => to === place)?.cards ?? [];
  const place = (name, cards, hand) =>
    cards.length > 0 && element("div.place", element("h3", name), cardsView(cards), handView(hand));
  const hands = new Map(view.players.map(({ seat, hand }) => [seat, hand]));
  const seats = view.cards.filter(({ to }) => to === "seat").sort((a, b) => a.seat - b.seat);
  const summary = facts("dl.summary", [
    ["round", theirs(view.round)],
    ["pit", theirs(view.pit)],
    ["table", view.table && theirs(view.table)],
    ["opened", view.opened_at && time(view.opened_at)],
    ["status", say("statusAsOf", { status: word("statuses", view.status), entry: view.as_of })],
  ]);
  const places = element(
    "div.places",
    place(say("board"), ["flop", "turn", "river"].flatMap(dealtTo)),
    place(word("places", "dealer"), dealtTo("dealer"), view.dealer_hand),
    seats.map((it) => place(placeName(it), it.cards, hands.get(it.seat))),
  );
  const twice = view.seen_twice.length > 0 && cardsView(view.seen_twice, "span.cards.small");
  return section(
    "theRound",
    summary,
    view.cards.length ? places : element("p.aside", say("noCards")),
    twice && element("p.hand", say("seenTwice"), twice),
  );
}

function signoffsView({ signoffs, decimals }) {
  const render = (signoff) => {
    const { seq, at, verdict, code, reason, requested_by, approved_by } = signoff;
    const isRefused = verdict === "refused";
    const typed = reason !== null && {
      reason: theirs(reason),
      requester: theirs(requested_by),
      approver: theirs(approved_by),
    };
    return element(
      isRefused ? "li.refused" : "li",
      element("p.aside", say("entryAt", { entry: seq, at: time(at) })),
      isRefused && element("p.fault", say("refusedEvent", { why: word("codes", code) })),
      element("p.deed", deed(signoff, decimals)),
      element("p", authority(signoff)),
      typed && element("p.aside", say("typed", typed)),
    );
  };
  return signoffs.length > 0 && section("signoffs", gradually("ol.history", signoffs, 25, render));
}

function deed({ type, player, amount, resolution, changes }, decimals) {
  const change = (it) => [placeName(it), " ", cardsView(it.cards, "span.cards.small")];
  return say(resolution ?? type, {
    player: player && playerName(...player),
    amount: amount && money(...amount, decimals),
    changes: joined(changes.map(change), say("comma")),
  });
}

function authority({ type, code, authority, officers, table_key }) {
  const neededNone = type === "round_closed" && code !== "not_authorised";
  if (authority === "nobody" && neededNone) return say("neededNoSignature");
  const name = (key) => theirs(key.split("+", 2).join("+"));
  const keys = authority === "table" ? [table_key] : officers;
  return say(`by_${authority}`, { keys: joined(keys.map(name), say("comma")) });
}
