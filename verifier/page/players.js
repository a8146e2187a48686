// Each player's bets and money.

const TOTALS = ["staked", "paid", "withheld", "forfeited", "net"];
const PLAYERS_AT_ONCE = 20;

function playersView({ view: { players }, holds, decimals }) {
  const holdsOf = new Map();
  const id = ({ operator, player }) => `${operator}\n${player}`;
  for (const hold of holds) {
    if (!holdsOf.has(id(hold))) holdsOf.set(id(hold), []);
    holdsOf.get(id(hold)).push(hold);
  }
  const render = (player) => playerView(player, holdsOf.get(id(player)) ?? [], decimals);
  const [list, search] = [element("div"), element("input")];
  const show = () => {
    const wanted = search.value.trim().toLowerCase().replace(/\s*\/\s*/, "/");
    const matches = (it) => `${it.operator}/${it.player}`.toLowerCase().includes(wanted);
    // Otherwise p1 would be hard to find among p10 to p19999.
    const isExact = (it) => it.player.toLowerCase() === wanted;
    const found = players.filter(matches).sort((one, other) => isExact(other) - isExact(one));
    const none = element("p.aside", say("noPlayers"));
    fill(list, found.length ? gradually("div", found, PLAYERS_AT_ONCE, render) : none);
  };
  Object.assign(search, { type: "search", id: "search", spellcheck: false, oninput: show });
  show();
  return section(
    "money",
    element("p.aside", say("moneyHint")),
    players.length > 1 && overall(players, decimals),
    players.length > PLAYERS_AT_ONCE && element("label.paste", say("search"), search),
    list,
  );
}

function overall(players, decimals) {
  const sums = new Map();
  for (const [currency, totals] of players.flatMap((it) => Object.entries(it.totals))) {
    const sum = sums.get(currency) ?? {};
    for (const name of TOTALS) sum[name] = (sum[name] ?? 0n) + BigInt(totals[name]);
    sums.set(currency, sum);
  }
  const heading = element("h3", say("allPlayers", { count: grouped(players.length) }));
  return element("div.player.overall", heading, totalsView([...sums], decimals));
}

function totalsView(byCurrency, decimals) {
  const render = ([currency, totals]) => {
    const isShown = (name) => BigInt(totals[name]) || !["withheld", "forfeited"].includes(name);
    const pair = (name) => [name, money(totals[name], currency, decimals)];
    return facts("dl.totals", TOTALS.filter(isShown).map(pair));
  };
  return gradually("div", byCurrency, 10, render);
}

function playerView(player, holds, decimals) {
  const notes = [
    player.seat && say("seat", { seat: player.seat }),
    player.out ? word("outs", player.out) : player.hand && word("hands", player.hand.kind),
  ];
  const list = (heading, items, render) =>
    items.length > 0 && [
      element("h4", say(heading)),
      gradually("ul.lines", items, 20, (item) => element("li", render(item, decimals))),
    ];
  return element(
    "article.player",
    element("h3", playerName(player.operator, player.player)),
    element("p.aside", joined(notes.filter(Boolean), " · ")),
    totalsView(Object.entries(player.totals), decimals),
    player.bets.length > 0 && betsView(player, decimals),
    list("refunds", player.refused, refundView),
    list("holds", holds, holdView),
    list("instructions", player.instructions, instructionView),
  );
}

function betsView({ bets, results, currency }, decimals) {
  const row = ({ bet, stake, outcome, why, prize, returned }) => {
    const line = prize && word("hands", prize.replace(/^p\d:/, ""));
    const reason = why && element("span.aside", say(`why_${why}`, { line }));
    return element(
      "tr",
      Object.assign(element("th", word("bets", bet)), { scope: "row" }),
      element("td.figure", money(stake, currency, decimals)),
      element("td", outcome ? [word("outcomes", outcome), " ", reason] : say("unsettled")),
      element("td.figure", outcome ? money(returned, currency, decimals) : "–"),
    );
  };
  const columns = { bet: "th", stake: "th.figure", result: "th", returned: "th.figure" };
  const head = Object.entries(columns).map(([name, selector]) => element(selector, say(name)));
  const rows = (results.length ? results : bets).map(row);
  return element("table", element("thead", element("tr", head)), element("tbody", rows));
}

function refundView({ bet, stake, currency, code }, decimals) {
  const amount = money(stake, currency, decimals);
  return element("span", say("refund", { bet: word("bets", bet), amount, why: word("codes", code) }));
}

function holdView({ hold, of, status, currency, held, released, forfeited }, decimals) {
  const amount = money(BigInt(held) + BigInt(released) + BigInt(forfeited), currency, decimals);
  const told = say(`hold_${status}`, { amount, of: word("holdsOf", of) });
  return [element("span", told), element("code.aside", hold)];
}

function instructionView({ id, kind, at, amount, withheld, currency }, decimals) {
  const sum = (figure) => ({ amount: money(figure, currency, decimals) });
  const isHeld = withheld && withheld !== "0" && kind !== "forfeit";
  return [
    element(
      "span",
      say("instruction", { kind: word("kinds", kind), ...sum(amount) }),
      isHeld && say("withholding", sum(withheld)),
    ),
    element("span.aside", time(at), " · ", element("code", id)),
  ];
}
