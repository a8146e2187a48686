// Elements, phrases and figures. Every number that comes from the checker is a string of digits.

const PHRASES = { en: ENGLISH, zh: CHINESE };
const UNSEEN = /[\p{Cc}\p{Cf}\p{Zl}\p{Zp}\p{Co}\p{Cn}\p{Cs}\p{Default_Ignorable_Code_Point}]/gu;
const LONGEST_TEXT = 2000;

let language = navigator.language.toLowerCase().startsWith("zh") ? "zh" : "en";

const byId = (id) => document.getElementById(id);

/** `element("p.aside", ...)`. Strings become text, lists are spread, and what is false is left out. */
function element(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const made = document.createElement(tag);
  if (classes.length) made.classList.add(...classes);
  return fill(made, children);
}

function fill(parent, ...children) {
  parent.replaceChildren();
  for (const child of children.flat(Infinity)) if (child) parent.append(child);
  return parent;
}

/** Somebody else's text, which can neither hide a part of itself nor reorder what is around it. */
function theirs(text, selector = "bdi") {
  const cut = text.length > LONGEST_TEXT ? `${text.slice(0, LONGEST_TEXT)}…` : text;
  return element(selector, cut.replace(UNSEEN, (it) => `\\u{${it.codePointAt(0).toString(16)}}`));
}

/** A phrase, with each `{name}` in it filled from `values`. */
function say(name, values = {}) {
  const pieces = PHRASES[language][name].split(/\{(\w+)\}/);
  return pieces.map((piece, position) => (position % 2 ? values[piece] : piece));
}

/** The phrase for one of the specification's words. */
const word = (group, name) => PHRASES[language][group][name] ?? name;

const joined = (items, between) => items.map((item, position) => [position > 0 && between, item]);
const grouped = (digits) => String(digits).replace(/\B(?=(\d{3})+$)/g, ",");
const time = (at) => element("time", `${at.slice(0, 10)} ${at.slice(11, 19)} UTC`);
const playerName = (operator, player) => [theirs(operator), " / ", theirs(player)];

/** Only moves the decimal point. `decimals` has those of each currency that the rules know. */
function money(amount, currency, decimals) {
  const [, sign, digits] = /^(-?)(\d+)$/.exec(String(amount));
  const minus = sign && "−";
  if (!Object.hasOwn(decimals, currency)) {
    return say("minorUnits", { amount: minus + grouped(digits), currency: theirs(currency) });
  }
  const places = Number(decimals[currency]);
  const padded = digits.padStart(places + 1, "0");
  const [whole, fraction] = [padded.slice(0, padded.length - places), padded.slice(-places)];
  const figure = minus + grouped(whole) + (places ? `.${fraction}` : "");
  return element("span.money", theirs(currency), "\u00a0", figure);
}

/** A list of `[phrase, value]`. */
function facts(selector, pairs) {
  const fact = ([name, value]) =>
    value && element("div", element("dt", say(name)), element("dd", value));
  return element(selector, pairs.map(fact));
}

const section = (heading, ...children) => element("section", element("h2", say(heading)), children);

/** Shows a few items at a time, since a round may have tens of thousands. */
function gradually(selector, items, step, render) {
  const [list, count] = [element(selector), element("span")];
  const button = element("button.screen", say("more"));
  const rest = element("p.rest", count, button);
  const extend = () => {
    const start = list.children.length;
    const added = items.slice(start, start + step).map(render);
    list.append(...added);
    fill(count, say("shown", { shown: grouped(start + added.length), all: grouped(items.length) }));
    rest.hidden = list.children.length === items.length;
    return added[0];
  };
  button.onclick = () => Object.assign(extend(), { tabIndex: -1 }).focus();
  extend();
  return [list, rest];
}
