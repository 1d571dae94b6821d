// The cameras' pictures, live or of the take that is replayed. One that is not current is grey.

import { byId } from "./dom.js";
import { ADDRESS } from "./link.js";

const WATCH_MILLISECONDS = 500;
const SILENCE_MILLISECONDS = 1000;
const GIVE_UP_MILLISECONDS = 8000;

export class Cameras {
  #link;
  #view;
  #images = new Map();
  #socket = null;
  #askedAt = 0;

  constructor(link, view) {
    this.#link = link;
    this.#view = view;
    for (const name of link.scene.cameras) {
      const figure = byId("cameras").appendChild(document.createElement("figure"));
      const image = figure.appendChild(Object.assign(new Image(), { alt: `Camera ${name}`, className: "stale" }));
      figure.appendChild(document.createElement("figcaption")).textContent = name;
      this.#images.set(name, image);
    }
    setInterval(() => this.#watch(), WATCH_MILLISECONDS);
  }

  #watch() {
    const silence = performance.now() - this.#askedAt;
    if (silence > SILENCE_MILLISECONDS) this.#show({});
    const isOpen = this.#socket && this.#socket.readyState <= WebSocket.OPEN;
    const isWanted = this.#link.isLive && !document.hidden;
    if (isOpen && isWanted && silence < GIVE_UP_MILLISECONDS) return;
    if (this.#socket) this.#socket.onmessage = null;
    this.#socket?.close();
    this.#socket = null;
    if (!isWanted) return;
    this.#askedAt = performance.now();
    this.#socket = new WebSocket(`${ADDRESS}/cameras`);
    this.#socket.onopen = () => this.#ask();
    this.#socket.onmessage = ({ data }) => {
      this.#show(JSON.parse(data));
      this.#ask();
    };
  }

  #ask() {
    this.#askedAt = performance.now();
    this.#socket.send(JSON.stringify({ ...this.#view.replay }));
  }

  #show(pictures) {
    for (const [name, image] of this.#images) {
      const picture = Object.hasOwn(pictures, name) && pictures[name];
      if (picture && picture !== image.src) image.src = picture;
      image.classList.toggle("stale", !picture);
    }
  }
}
