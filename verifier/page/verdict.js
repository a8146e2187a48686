// The verdict, and the grounds for it.

const MARKS = { verified: "✓", incomplete: "?", mismatch: "✕", tampered: "✕" };

function verdictView({ verdict, fault, signed, proved, has_unused_checkpoint }) {
  const mark = element("span.mark", MARKS[verdict]);
  mark.setAttribute("aria-hidden", "true");
  const heading = element("h2", word("verdicts", verdict));
  const meaning = element("p", word("meanings", verdict));
  const { round, pit, as_of } = proved?.view ?? {};
  const names = proved && { round: theirs(round), pit: theirs(pit), entry: as_of };
  const gist = element("p.gist", proved ? say("subject", names) : word("faults", fault));
  const banner = element(
    `div.verdict.${verdict}`,
    mark,
    element("div", heading, gist, meaning),
  );
  const ending = signed?.is_of_one_player ? "playerEndsEarly" : "roundEndsEarly";
  return [
    signed?.ends_early && warning("endsEarly", say(ending)),
    Object.assign(banner, { id: "verdict" }),
    has_unused_checkpoint && warning("unusedCheckpoint", say("unusedCheckpointWhy")),
  ];
}

const warning = (heading, text) =>
  element("div.warning", element("h2", say(heading)), element("p", text));

/** The checker's own sentences are in English, and are for whoever looks into it further. */
function inEnglish(sentence) {
  return Object.assign(theirs(sentence, "code"), { lang: "en" });
}

function findingsView({ findings }) {
  const value = (it) => theirs(typeof it === "string" ? it : JSON.stringify(it), "code");
  const finding = ({ problem, seq, field, recorded, recomputed }) =>
    facts("dl.facts.finding", [
      ["entry", seq],
      ["field", field && value(field)],
      ["recorded", field && value(recorded)],
      ["recomputed", field && value(recomputed)],
      ["detail", inEnglish(problem)],
    ]);
  return section("findings", gradually("div", findings, 10, finding));
}

function scopeView({ signed, proved: { view } }) {
  const list = (heading, ...items) =>
    element(
      "div",
      element("h3", say(heading)),
      element("ul", items.map((item) => item && element("li", item))),
    );
  const proves = list(
    "proves",
    say("provesRules", { entries: grouped(signed.entries) }),
    say("provesSigned", { signer: theirs(signed.signed_by) }),
    signed.witnessed_by.length > 0 && say("provesWitnessed"),
  );
  const leavesOpen = list(
    "leavesOpen",
    say("notLater", { entry: view.as_of }),
    say(signed.has_controls ? "notJackpotOrControls" : "notJackpot"),
    signed.is_of_one_player && say("notOthers"),
    signed.witnessed_by.length === 0 && say("notWitnessed"),
    say("notCards"),
  );
  return section("scope", element("div.columns", proves, leavesOpen));
}

function signersView({ signed, sha256 }) {
  const sighting = ({ name, key, at }) =>
    element("p", say("sighting", { name: theirs(name), key: theirs(key), at: time(at) }));
  const { origin, size, witnessed_by } = signed ?? {};
  const vouching = signed && [
    ["signer", theirs(signed.signed_by)],
    ["witnesses", witnessed_by.length ? witnessed_by.map(sighting) : say("noWitnesses")],
    ["checkpoint", say("checkpointOf", { origin: theirs(origin), size: grouped(size) })],
    ["root", element("code", signed.root)],
  ];
  const pairs = [...(vouching ?? []), ["sha256", element("code", sha256)]];
  return section(signed ? "signers" : "file", facts("dl.facts", pairs));
}
