// The page and its text side by side. It talks to htr_tf/ui/editor_routes.py, so typing never reruns the script.

import { Dock } from "./dock.js";
import { element, isPressed, setPressed } from "./elements.js";
import { Picture } from "./picture.js";
import { Row } from "./row.js";
import { Saver } from "./saver.js";
import { offerSpeech } from "./speech.js";
import { withTables } from "./tables.js";

const ZOOM_STEP = 1.4;

export async function openEditor(root, options) {
  const response = await fetch(`${options.url}/lines`);
  const page = await response.json();
  if (response.ok) new Editor(root, options, page);
  else root.replaceChildren(page.error);
}

class Editor {
  #rows = new Map();
  #active = null;

  constructor(root, { url, zones, mode, line, word }, page) {
    Object.assign(this, { root, url, page });
    this.list = this.#find(".rows");
    this.dock = new Dock(this.#find(".dock"), zones, page.language, {
      onChange: (change) => this.#save({ ...change, line: this.#active.line.id }),
      onFixBox: (wanted) => this.#fixBox(wanted),
    });
    this.picture = new Picture(this.#find("svg"), `${url}/picture.jpg`, page, {
      onPick: (lineId, wordIndex) => this.#rows.get(lineId).focus(wordIndex),
      onBox: (lineId, box) => this.#save({ kind: "box", line: lineId, box }),
      onDraw: (box) => this.#save({ kind: "add", box }),
    });
    this.saver = new Saver(`${url}/changes`, {
      onSaved: (saved, change) => this.#onSaved(saved, change),
      onStatus: (message, failed) => this.dock.say(message, failed),
    });
    this.#wireBars();
    this.#showLines();
    this.#setMode(mode ?? sessionStorage.getItem("htr-tf-mode") ?? "text");
    const found = this.#rows.get(line);
    found?.focus(found.line.words.findIndex(({ id }) => id === word));
  }

  #wireBars() {
    for (const kind of ["words", "lines"]) {
      this.#find(`.show-${kind}`).onchange = ({ target }) => this.root.classList.toggle(`without-${kind}`, !target.checked);
    }
    for (const button of this.#find(".switch").children) button.onclick = () => this.#setMode(button.dataset.mode);
    this.#find(".order input").onchange = () => this.#arrange();
    this.#find(".zoom-in").onclick = () => this.picture.zoomBy(ZOOM_STEP);
    this.#find(".zoom-out").onclick = () => this.picture.zoomBy(1 / ZOOM_STEP);
    this.#find(".add-line").onclick = ({ target }) => this.#drawLine(!isPressed(target));
    this.#find(".copy").onclick = () => this.#copy();
    const speech = () => ({ lines: this.#texts(), language: (this.page.language ?? navigator.language).split("-")[0] });
    offerSpeech(this.#find(".speak"), speech, (message, failed) => this.dock.say(message, failed));
  }

  #newRow() {
    const saveText = (row, checked) => this.#save({ kind: "text", line: row.line.id, text: row.input.value, checked });
    return new Row(this.url, {
      onType: (row) => saveText(row, false),
      onConfirm: saveText,
      onCaret: (row) => this.#activate(row),
      onStep: (row, step) => {
        const rows = this.order.filter((other) => other === row || !other.line.deleted);
        rows[rows.indexOf(row) + step]?.focus();
      },
    });
  }

  #save(change) {
    this.saver.save({ ...change, reading: this.page.reading });
  }

  #onSaved(page, change) {
    if (page) {
      const places = ({ lines, tables }) => String(lines.map((line) => line.region in tables && line.cell));
      const moved = places(page) !== places(this.page);
      this.page = page;
      this.#showLines();
      if (moved) this.#arrange();
    }
    if (change.kind === "add") {
      this.#drawLine(false);
      this.#arrange();
      this.#rows.get(page?.changed)?.focus();
    } else if (change.kind !== "text") {
      this.#fixBox(change.kind === "box" && isPressed(this.dock.fixBox));
    }
  }

  #showLines() {
    const { lines, tables } = this.page;
    const isPlain = lines.every((line) => line.zone === "MainZone");
    lines.forEach((line, index) => {
      if (!this.#rows.has(line.id)) this.#rows.set(line.id, this.#newRow());
      const startsRegion = !isPlain && !(line.region in tables) && line.region !== lines[index - 1]?.region;
      this.#rows.get(line.id).show(line, index + 1, { keepText: this.saver.isWaitingOn(line.id), startsRegion });
    });
    this.#showActive();
  }

  #setMode(mode) {
    this.root.dataset.mode = mode;
    sessionStorage.setItem("htr-tf-mode", mode);
    for (const button of this.#find(".switch").children) setPressed(button, button.dataset.mode === mode);
    this.#arrange();
  }

  /** Not after each correction: the rows would move under the user's hands. */
  #arrange() {
    const lines = [...this.page.lines];
    const rank = (line) => (line.deleted ? 3 : line.corrected ? 2 : (line.confidence ?? 0));
    if (this.root.dataset.mode === "correct" && this.#find(".order input").checked) lines.sort((a, b) => rank(a) - rank(b));
    this.order = lines.map((line) => this.#rows.get(line.id));
    const empty = element("p", {}, "No writing was found on this page. If there is some, mark it with Add a line.");
    const nodes = withTables(this.order, this.root.dataset.mode === "text" ? this.page.tables : {});
    this.list.replaceChildren(...(lines.length ? nodes : [empty]));
  }

  #activate(row) {
    if (row !== this.#active) {
      this.#active?.node.classList.remove("active");
      row.node.classList.add("active");
      this.#active = row;
      this.#fixBox(false);
    }
    this.#showActive();
    this.picture.revealActive();
  }

  #showActive() {
    this.dock.show(this.#active);
    this.picture.show(this.page, this.#active?.line.id, this.#active?.wordAtCaret()?.index);
  }

  #fixBox(wanted) {
    setPressed(this.dock.fixBox, wanted);
    this.picture.offerHandles(wanted ? this.#active.line : null);
    if (wanted) {
      this.dock.say("Drag the round handles on the picture. The line is read again in its new box.");
      this.picture.svg.parentElement.scrollIntoView({ block: "nearest" });
    }
  }

  #drawLine(wanted) {
    this.#fixBox(false);
    setPressed(this.#find(".add-line"), wanted);
    this.picture.svg.classList.toggle("drawing", wanted);
    if (wanted) this.dock.say("Drag a box around the line on the picture.");
  }

  /** Not through navigator.clipboard, which a page shared over plain HTTP lacks. */
  #copy() {
    const source = element("textarea", { readonly: "", style: "position: fixed; opacity: 0" }, this.page.text);
    this.root.append(source);
    source.select();
    const copied = document.execCommand("copy");
    source.remove();
    this.dock.say(copied ? "The page's text is on the clipboard." : "This browser does not allow copying.", !copied);
  }

  #texts() {
    return this.page.lines.filter((line) => line.text && !line.deleted).map((line) => line.text);
  }

  #find(selector) {
    return this.root.querySelector(selector);
  }
}
