// Reads aloud with voices that run on this device. Any other voice would send the text to a company's servers.

import { button, isPressed, setPressed } from "./elements.js";
import { t } from "./texts.js";

const withoutRegion = (tag) => tag.split(/[-_]/)[0];

export function speechButton(getSpeech, say) {
  if (!window.speechSynthesis) return "";
  speechSynthesis.getVoices(); // some browsers start to list them only once asked
  const speak = () => {
    const wasSpeaking = isPressed(node);
    speechSynthesis.cancel();
    setPressed(node, false);
    const { lines, language } = getSpeech();
    if (wasSpeaking || !lines.length) return;
    const voice = speechSynthesis.getVoices().find((one) => one.localService && withoutRegion(one.lang) === withoutRegion(language));
    if (!voice) return say(t("This device has no voice of its own for the page's language. Add one in its speech settings."));
    // A line at a time, because browsers cut long utterances off.
    const utterances = lines.map((line) => Object.assign(new SpeechSynthesisUtterance(line), { voice, lang: voice.lang }));
    utterances.at(-1).onend = utterances.at(-1).onerror = () => setPressed(node, false);
    setPressed(node, true);
    utterances.forEach((utterance) => speechSynthesis.speak(utterance));
  };
  const node = button(t("Read aloud"), speak, { "aria-pressed": false });
  return node;
}
