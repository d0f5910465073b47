// An example of a kiosk's own form. It sends the visit nowhere.

import { Pad } from "./pad.js";
import { bind } from "./penstream.js";
import { translate } from "./phrases.js";

const THANKS_MS = 3000;

const form = document.getElementById("visit");
const penstream = bind(form);
const pad = new Pad(document.querySelector("canvas"), penstream);

penstream.on("state", () => translate(penstream));
translate(penstream);

form.addEventListener("focusin", () => {
  penstream.send({ op: "flush" });
  pad.wipe();
});

form.addEventListener("submit", (event) => {
  event.preventDefault();
  // A real kiosk would post `new FormData(form)` here.
  penstream.clear();
  const thanks = document.getElementById("thanks");
  thanks.hidden = false;
  setTimeout(() => (thanks.hidden = true), THANKS_MS);
});

document.getElementById("again").onclick = () => {
  const input = form.querySelector(".pen-target");
  penstream.send({ op: "cancel" });
  input.value = "";
  input.focus();
};

document.getElementById("clear").onclick = () => penstream.clear();
