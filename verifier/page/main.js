// What the user has given, and what is shown for it.

const TRUST = ["key", "policy", "checkpoint"];
const SLOTS = { private_key: "key", bad_key: "key", bad_policy: "policy", policy: "policy" };

/** By slot, the files of the latest drop that had any for it. Only keys may be several. */
const given = { evidence: [], key: [], policy: [], checkpoint: [] };
let sorting = Promise.resolve();
let unsorted = 0;
let checking = new AbortController();
/** The checker's report of exactly what is given now, or `{ trouble }`, or null. */
let result = null;

function forget() {
  checking.abort();
  result = null;
}

/** A file that is nothing known takes the slot `otherwise`, so that it is not just passed over. */
function receive(files, otherwise, pastedText) {
  forget();
  unsorted += 1;
  show();
  sorting = sorting.then(async () => {
    const failed = (error) => files.map(() => ({ kind: "broken", detail: String(error) }));
    const sorted = await ask("sort", files).catch(failed);
    const items = sorted.map((it, position) => ({
      ...it,
      name: files[position].name,
      file: it.kind === "evidence" ? files[position] : null,
    }));
    if (pastedText !== undefined) takePasted(items[0], pastedText);
    const slotOf = ({ kind }) => SLOTS[kind] ?? (kind in given ? kind : otherwise);
    for (const slot in given) {
      const arrivals = items.filter((item) => slotOf(item) === slot);
      if (arrivals.length) given[slot] = arrivals;
    }
    unsorted -= 1;
    check();
  });
}

/** Text that is half typed stays in the box. Anything else leaves it, above all a private key. */
function takePasted({ kind }, text) {
  dropHalfTyped();
  const isDone = kind in given && byId("pasted").value === text;
  if (isDone || kind === "private_key") byId("pasted").value = "";
}

function dropHalfTyped() {
  for (const slot in given) given[slot] = given[slot].filter((it) => it.name || it.kind in given);
}

/** The phrase for what keeps a check from starting, if anything does. */
function obstacle() {
  const all = Object.values(given).flat();
  if (all.some(({ kind }) => !(kind in given))) return "mend";
  if (Object.keys(given).some((slot) => slot !== "key" && given[slot].length > 1)) return "tooMany";
  const hasTrust = given.key.length > 0 || given.policy[0]?.has_logs;
  if (given.policy.length && !hasTrust) return "policyNeedsKey";
  if (!given.evidence.length) return hasTrust ? "needsEvidence" : "needsBoth";
  return hasTrust ? null : "needsKey";
}

function check() {
  forget();
  show();
  if (unsorted || obstacle()) return;
  const text = (slot) => given[slot].map((item) => item.text).join("\n") || undefined;
  const [keys, policy, checkpoint] = TRUST.map(text);
  checking = new AbortController();
  ask("check", { evidence: given.evidence[0].file, keys, policy, checkpoint }, checking.signal)
    .catch((error) => ({ trouble: "broken", detail: String(error) }))
    .then((report) => {
      result = report;
      show();
      byId("status").scrollIntoView({ block: "nearest" });
    });
}

function givenView(slot) {
  const render = (item) => {
    const { kind, name, text, detail } = item;
    const remove = element("button.screen", say("remove"));
    remove.onclick = () => {
      given[slot] = given[slot].filter((other) => other !== item);
      byId(slot === "evidence" ? "evidence" : "key").focus();
      check();
    };
    const isSound = kind in given;
    const about = element(
      "div",
      element("p", isSound && say(`given_${kind}`), name ? theirs(name) : say("pasted")),
      !isSound && element("p.fault", word("troubles", kind)),
      detail && inEnglish(detail),
      kind === "key" && theirs(text.trim().split(/\s+/).join(" "), "code"),
      kind === "key" && given.policy[0]?.has_logs && element("p.aside", say("keyUnused")),
    );
    return element(isSound ? "li" : "li.unsound", about, remove);
  };
  return given[slot].map(render);
}

function statusView() {
  if (result?.verdict) return verdictView(result);
  if (result) {
    const detail = result.detail && [" ", inEnglish(result.detail)];
    return warning("noVerdict", [word("troubles", result.trouble), detail]);
  }
  const waitsFor = unsorted ? null : obstacle();
  return element(waitsFor ? "p.prompt" : "p.prompt.busy", say(waitsFor ?? "checking"));
}

function reportView() {
  const { proved } = result;
  if (!proved) return [findingsView(result), signersView(result)];
  const round = [roundView, playersView, signoffsView].map((view) => view(proved));
  return [scopeView(result), round, signersView(result)];
}

function show() {
  fill(byId("status"));
  fill(byId("report"));
  fill(byId("given-evidence"), givenView("evidence"));
  fill(byId("given-trust"), TRUST.map(givenView));
  // The verdict comes last, so that it never stands above a report that could not be drawn.
  fill(byId("report"), result?.verdict && reportView());
  fill(byId("status"), statusView());
}

function speak(chosen) {
  language = chosen;
  document.documentElement.lang = { en: "en", zh: "zh-Hans" }[language];
  document.title = `${say("title")} · Roundproof`;
  for (const each of document.querySelectorAll("[data-say]")) fill(each, say(each.dataset.say));
  byId("languages").setAttribute("aria-label", say("language"));
  for (const button of byId("languages").children) {
    button.setAttribute("aria-pressed", button.value === language);
  }
  show();
}

function paste(text, isInBox) {
  receive([new Blob([text])], "key", isInBox ? text : "");
}

for (const button of byId("languages").children) button.onclick = () => speak(button.value);

for (const slot of ["evidence", "key"]) {
  byId(slot).onchange = ({ target }) => {
    if (target.files.length) receive([...target.files], slot);
    // So that the same file can be chosen again, once it has changed.
    target.value = "";
  };
}

byId("pasted").oninput = ({ target: { value } }) => {
  if (value.trim()) return paste(value, true);
  sorting = sorting.then(dropHalfTyped).then(check);
};

addEventListener("dragover", (event) => {
  event.preventDefault();
  document.body.classList.add("dragging");
});
addEventListener("dragleave", () => document.body.classList.remove("dragging"));
addEventListener("drop", (event) => {
  event.preventDefault();
  document.body.classList.remove("dragging");
  const [files, text] = [[...event.dataTransfer.files], event.dataTransfer.getData("text/plain")];
  if (files.length) receive(files, "evidence");
  else if (text.trim()) paste(text, false);
});

speak(language);
