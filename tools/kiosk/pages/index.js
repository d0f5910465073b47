// The page on which to try penstream. Recognised text reaches it only as text nodes, never as markup.

import { Pad } from "./pad.js";
import { Penstream, Words } from "./penstream.js";
import { translate } from "./phrases.js";

const COLOURS = ["#0b7a75", "#c2410c", "#4f46e5", "#be185d", "#4d7c0f", "#0369a1", "#a16207"];
const MAX_ALTERNATIVES = 4;

const $ = (selector) => document.querySelector(selector);
const penstream = new Penstream();
const pad = new Pad($("canvas"), penstream);
let words = new Words();
let alphabet; // a taught one, which is read in place of the page's language
let selected; // the word whose alternatives and letters are shown

function button(text, onclick, isPressed) {
  const element = Object.assign(document.createElement("button"), { textContent: text, onclick, dir: "auto" });
  element.setAttribute("aria-pressed", isPressed);
  return element;
}

function select(word) {
  selected = word?.text ? word : words.all.findLast((each) => each.text);
  showText();
  showAlternatives();
  showLetters();
}

function showText() {
  const pieces = words.all
    .filter((word) => word.text)
    .flatMap((word, place) => {
      const span = Object.assign(document.createElement("span"), { textContent: word.text, lang: word.lang });
      span.className = `${word.kind} ${word === selected ? "selected" : ""}`;
      span.onclick = () => select(word);
      return [place ? word.separator || " " : "", span];
    });
  $("#text").replaceChildren(...pieces);
  $("#text .selected")?.scrollIntoView({ block: "nearest" });
}

function showAlternatives() {
  const alternatives = selected?.alternatives.slice(0, MAX_ALTERNATIVES).filter(({ text }) => text) ?? [];
  $("#alternatives").replaceChildren(
    ...alternatives.map(({ text }) => button(text, () => choose(text), text === selected.text)),
  );
}

/** Each letter has the colour of the ink that made it. Tapping one shows its ink alone. */
function showLetters(only) {
  const letters = (selected?.graphemes ?? [])
    .filter(({ text }) => text.trim())
    .map((letter, place) => ({ ...letter, place, pen: selected.pen, colour: COLOURS[place % COLOURS.length] }));
  $("#letters").replaceChildren(
    ...letters.map(({ text, place, colour }) => {
      const element = button(text, () => showLetters(place === only ? undefined : place), place === only);
      element.style.setProperty("--colour", colour);
      return element;
    }),
  );
  pad.highlight(only === undefined ? letters : [letters[only]]);
}

function choose(text) {
  if (!selected) return;
  if (selected.kind === "partial") penstream.send({ op: "flush" });
  words.choose(selected, text);
  select(words.get(selected));
}

function useLanguage({ lang, dir }, taught) {
  Object.assign(document.documentElement, { lang, dir });
  alphabet = taught;
  for (const each of $("#languages").children) {
    each.setAttribute("aria-pressed", (each.lang || each.textContent) === (alphabet ?? lang));
  }
  penstream.focus(words.context, { lang: alphabet ?? lang });
  translate(penstream);
}

function showAlphabets({ names }) {
  const taught = names.map((name) => button(name, () => useLanguage(document.documentElement, name), name === alphabet));
  $("#languages").replaceChildren(...$("#languages").querySelectorAll("[lang]"), ...taught);
}

Words.follow(
  penstream,
  (context) => (context === words.context ? words : undefined),
  (message) => select(words.get(message)),
);
penstream.on("state", () => translate(penstream));
penstream.on("alphabets", showAlphabets);
penstream.on("clear", () => {
  words = new Words();
  useLanguage(document.documentElement, alphabet);
  select();
});
for (const each of $("#languages").children) each.onclick = () => useLanguage(each);
$("#delete").onclick = () => {
  choose("");
  pad.wipe();
};
$("#clear").onclick = () => penstream.clear();
useLanguage(document.documentElement);
