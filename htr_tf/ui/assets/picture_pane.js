// The picture with its tools, and the page's warnings.

import { button, checkbox, element, isPressed, setPressed, signButton, svgElement } from "./elements.js";
import { Picture } from "./picture.js";
import { t } from "./texts.js";

const ZOOM_STEP = 1.4;

export class PicturePane {
  picture = null;
  #frame = null;

  constructor(pageUrl, { onChange, onPick, onDrawing }) {
    Object.assign(this, { pageUrl, onChange, onPick, onDrawing });
    this.svg = svgElement("svg", { role: "img", "aria-label": t("The page with its boxes") });
    const hint = { "aria-pressed": false, title: t("Drag a box around a line that was missed") };
    this.addLine = button(t("Add a line"), () => this.setDrawing(!isPressed(this.addLine)), hint);
    const bar = element(
      "div",
      { class: "bar" },
      checkbox(t("Words"), (shown) => this.node.classList.toggle("without-words", !shown)),
      checkbox(t("Lines"), (shown) => this.node.classList.toggle("without-lines", !shown)),
      element("span", { class: "spacer" }),
      this.addLine,
      signButton("−", t("Zoom out"), () => this.picture.zoomBy(1 / ZOOM_STEP)),
      signButton("+", t("Zoom in"), () => this.picture.zoomBy(ZOOM_STEP)),
    );
    this.warnings = element("ul", { class: "warnings", "aria-label": t("Warnings") });
    this.node = element("section", { class: "pane picture-pane" }, bar, this.warnings, element("div", { class: "picture" }, this.svg));
  }

  show(page, activeLine, activeWord) {
    const frame = String([page.width, page.height, page.rotation]); // a new reading may turn the page
    if (frame !== this.#frame) {
      this.#frame = frame;
      this.picture = new Picture(this.svg, `${this.pageUrl}/picture.jpg`, page, {
        onPick: this.onPick,
        onBox: (line, box) => this.onChange({ kind: "box", line, box }),
        onDraw: (box) => this.onChange({ kind: "box", box }),
      });
    }
    this.picture.show(page, activeLine, activeWord);
    const texts = new Set(page.warnings.map(({ text, polygon }) => (polygon ? t("{warning} (in a red frame)", { warning: text }) : text)));
    this.warnings.replaceChildren(...[...texts].map((text) => element("li", {}, text)));
  }

  setDrawing(wanted) {
    setPressed(this.addLine, wanted);
    this.svg.classList.toggle("drawing", wanted);
    this.onDrawing(wanted);
  }
}
