// What helps with the line in hand: next-best readings, letters that keyboards lack, and its box and region.

import { element, isPressed, setPressed, zoneName } from "./elements.js";

const KAZAKH_LETTERS = "әғқңөұүһі";
const OTHER_KEYS = { "bn-IN": "।॥ৎঋঐঔ—", "kn-IN": "", "ta-IN": "" };

export class Dock {
  #row = null;

  constructor(node, zones, language, { onChange, onFixBox }) {
    const find = (name) => (this[name] = node.querySelector(`.${name}`));
    ["alternatives", "letters", "tools", "zone", "revert", "delete", "status"].forEach(find);
    this.fixBox = node.querySelector(".fix-box");
    node.onmousedown = (event) => event.target.closest("button") && event.preventDefault(); // keeps the caret

    this.zone.append(...zones.map((zone) => element("option", { value: zone }, zoneName(zone))));
    this.zone.onchange = () => onChange({ kind: "zone", zone: this.zone.value });
    this.revert.onclick = () => onChange({ kind: "text", text: null });
    this.delete.onclick = () => onChange({ kind: this.#row.line.deleted ? "restore" : "delete" });
    this.fixBox.onclick = () => onFixBox(!isPressed(this.fixBox));
    if (language in OTHER_KEYS) this.#addKeys(OTHER_KEYS[language]);
    else this.#addLetterKeys();
  }

  show(row) {
    this.#row = row;
    this.tools.disabled = !row;
    for (const key of this.letters.children) key.disabled = !row || row.line.deleted;
    if (row) {
      this.zone.value = row.line.zone.replace(/[:#].*/, "");
      this.revert.disabled = !row.line.corrected;
      this.fixBox.disabled = row.line.deleted;
      this.delete.textContent = row.line.deleted ? "Restore line" : "Delete line";
    }
    this.alternatives.replaceChildren(...this.#offers(row));
  }

  say(message, failed = false) {
    this.status.textContent = message;
    this.status.classList.toggle("failed", failed);
  }

  #offers(row) {
    const word = row && !row.line.deleted && row.wordAtCaret();
    if (!word?.alternatives?.length) {
      const hint = row ? "Enter confirms the line and goes to the next." : "Click a word to fix it. Orange ones are doubtful.";
      return [element("span", {}, hint)];
    }
    const offers = word.alternatives.map((text) => {
      const offer = element("button", {}, text);
      offer.onclick = () => row.type(text, word);
      return offer;
    });
    return [element("span", {}, "Or:"), ...offers];
  }

  #addKeys(letters) {
    for (const letter of letters) {
      this.letters.appendChild(element("button", {}, letter)).onclick = () => this.#row.type(letter);
    }
  }

  #addLetterKeys() {
    const shift = element("button", { "aria-label": "Capital letters", "aria-pressed": false }, "⇧");
    const keys = [...KAZAKH_LETTERS].map((letter) => element("button", {}, letter));
    const setCapitals = (capitals) => {
      setPressed(shift, capitals);
      keys.forEach((key, index) => (key.textContent = (capitals ? KAZAKH_LETTERS.toUpperCase() : KAZAKH_LETTERS)[index]));
    };
    shift.onclick = () => setCapitals(!isPressed(shift));
    for (const key of keys) {
      key.onclick = (event) => {
        this.#row.type(event.shiftKey ? key.textContent.toUpperCase() : key.textContent);
        setCapitals(false);
      };
    }
    this.letters.append(...keys, shift);
  }
}
