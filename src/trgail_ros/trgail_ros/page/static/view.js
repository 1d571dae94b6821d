// Shows the pictures that the node renders, with the workspace and the handle over them.

import { UP, add, project, times } from "./geometry.js";
import { ADDRESS } from "./link.js";

const RETRY_MILLISECONDS = 500;
const SILENCE_MILLISECONDS = 1000;
const GIVE_UP_MILLISECONDS = 8000;
const HANDLE_COLOUR = "#d96d00";
const RING_RADIUS = 22; // pixels
const KNOB_RADIUS = 17;
const KNOBS = { lift: [0, -62], turn: [-62, -20], tilt: [62, -20] }; // pixels from the ring
const REACH = 30; // pixels from a part's centre, within which it is grabbed
const CLOSE_UP_NAMES = ["top", "side"];

export class View {
  azimuth = 0.6;
  elevation = 0.6;
  zoom = 1;
  replay = null; // a take and a step, to show in place of the live arm
  handle = null; // says where the handle is, if there is one
  facts = null; // of the picture on show: its cameras, the hand's pose, and a sketch if there is no GL
  #canvas;
  #link;
  #socket = null;
  #picture = null;
  #jpeg = null;
  #showsReplay = false;
  #askedForReplay = false;
  #answeredAt = -Infinity;
  #askedAt = 0;
  #isDirty = false;
  #drawnHandle = "";

  constructor(canvas, link) {
    this.#canvas = canvas;
    this.#link = link;
    canvas.dataset.pictures = 0;
    setInterval(() => this.#keepConnected(), RETRY_MILLISECONDS);
    this.#keepConnected();
    requestAnimationFrame(() => this.#animate());
  }

  get camera() {
    return this.facts.cameras[0];
  }

  // Whether it shows what is asked for, as that is now.
  get isCurrent() {
    const isAnswered = performance.now() - this.#answeredAt < SILENCE_MILLISECONDS;
    return Boolean(this.facts) && isAnswered && this.#showsReplay === Boolean(this.replay);
  }

  orbit(across, down) {
    this.azimuth -= across / 200;
    this.elevation = Math.min(Math.max(this.elevation + down / 200, 0.2), 1.35);
  }

  zoomBy(factor) {
    this.zoom = Math.min(Math.max(this.zoom * factor, 0.4), 4);
  }

  // The name of the handle's part at this pixel, if there is one.
  partAt(x, y) {
    const parts = Object.entries(this.#parts());
    return parts.find(([, centre]) => Math.hypot(x - centre[0], y - centre[1]) < REACH)?.[0];
  }

  #parts() {
    const place = this.facts && this.handle?.();
    if (!place) return {};
    const ring = project(this.camera, place);
    const knobs = Object.entries(KNOBS).map(([name, offset]) => [name, add(ring, offset)]);
    return { ring, ...Object.fromEntries(knobs) };
  }

  #keepConnected() {
    const isOpen = this.#socket && this.#socket.readyState <= WebSocket.OPEN;
    const isStuck = performance.now() - this.#askedAt > GIVE_UP_MILLISECONDS;
    const isWanted = this.#link.isLive && !document.hidden;
    if (isOpen && isWanted && !isStuck) return;
    if (this.#socket) this.#socket.onmessage = null;
    this.#socket?.close();
    this.#socket = null;
    if (!isWanted) return;
    this.#askedAt = performance.now();
    this.#socket = new WebSocket(`${ADDRESS}/view`);
    this.#socket.onopen = () => this.#ask();
    this.#socket.onmessage = ({ data }) => this.#take(data);
  }

  #ask() {
    const { azimuth, elevation, zoom } = this;
    const { clientWidth: width, clientHeight: height } = this.#canvas;
    this.#askedAt = performance.now();
    this.#askedForReplay = Boolean(this.replay);
    this.#socket.send(JSON.stringify({ width, height, azimuth, elevation, zoom, ...this.replay }));
  }

  // An answer is a picture and then its facts, the facts alone, or {} if nothing has changed.
  async #take(data) {
    if (data instanceof Blob) {
      this.#jpeg = data;
      return;
    }
    const facts = JSON.parse(data);
    const jpeg = this.#jpeg;
    const isReplay = this.#askedForReplay;
    const answeredAt = performance.now();
    this.#jpeg = null;
    this.#answeredAt = answeredAt;
    this.#ask();
    if (!facts.cameras) return;

    const picture = jpeg && (await createImageBitmap(jpeg));
    if (this.facts?.answeredAt > answeredAt) return; // A later one was decoded first.
    this.#picture?.close();
    this.#picture = picture;
    this.facts = { ...facts, answeredAt };
    this.#showsReplay = isReplay;
    this.#isDirty = true;
  }

  #animate() {
    const parts = this.#parts();
    if (this.#isDirty || JSON.stringify(parts) !== this.#drawnHandle) this.#draw(parts);
    if (this.#isDirty) this.#canvas.dataset.pictures = Number(this.#canvas.dataset.pictures) + 1;
    this.#isDirty = false;
    this.#drawnHandle = JSON.stringify(parts);
    requestAnimationFrame(() => this.#animate());
  }

  #draw(parts) {
    if (!this.facts) return;
    const canvas = this.#canvas;
    const { width, height } = this.camera;
    const [wide, high] = times([width, height], devicePixelRatio).map(Math.round);
    if (canvas.width !== wide || canvas.height !== high) Object.assign(canvas, { width: wide, height: high });
    const pen = canvas.getContext("2d", { alpha: false });
    pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    pen.font = "12px system-ui, sans-serif";
    pen.lineCap = pen.lineJoin = "round";

    const [whole, ...closeUps] = this.facts.cameras;
    this.#within(pen, whole, () => this.#drawWorkspace(pen, whole));
    for (const [index, camera] of closeUps.entries()) {
      this.#within(pen, camera, () => this.#drawCloseUp(pen, camera, CLOSE_UP_NAMES[index]));
    }
    this.#drawHandle(pen, parts);
    canvas.dataset.camera = JSON.stringify(whole);
  }

  // Draws the picture or the sketch, the plumb line and `more` in a camera's rectangle.
  #within(pen, camera, more) {
    pen.save();
    pen.beginPath();
    pen.rect(camera.left, camera.top, camera.width, camera.height);
    pen.clip();
    if (this.#picture) {
      pen.drawImage(this.#picture, 0, 0, this.camera.width, this.camera.height);
    } else {
      pen.fillStyle = "#f4f6f8";
      pen.fill();
      if (camera === this.camera) stroke(pen, camera, this.facts.chain, "#8a93a0", 8);
      for (const { points, colour } of this.facts.lines) stroke(pen, camera, points, `rgb(${colour})`, 1.5);
    }
    const hand = this.facts.hand.slice(0, 3);
    const below = [hand[0], hand[1], this.#link.scene.floor];
    stroke(pen, camera, [hand, below], HANDLE_COLOUR, 1.5);
    for (const arm of [[0.012, 0, 0], [0, 0.012, 0]]) {
      stroke(pen, camera, [add(below, arm), add(below, times(arm, -1))], HANDLE_COLOUR, 1.5);
    }
    more();
    pen.restore();
  }

  #drawWorkspace(pen, camera) {
    const { workspace } = this.#link.scene;
    if (!workspace) return;
    const { lowest, highest } = workspace;
    const corners = [[lowest, lowest], [highest, lowest], [highest, highest], [lowest, highest]];
    const floor = corners.map(([x, y]) => [x[0], y[1], lowest[2]]);
    const ceiling = floor.map((point) => add(point, times(UP, highest[2] - lowest[2])));
    const posts = floor.map((point, index) => [point, ceiling[index]]);
    pen.setLineDash([5, 6]);
    for (const points of [[...floor, floor[0]], [...ceiling, ceiling[0]], ...posts]) {
      stroke(pen, camera, points, "#51657a88", 1);
    }
  }

  #drawCloseUp(pen, camera, name) {
    const height = 100 * (this.facts.hand[2] - this.#link.scene.floor);
    const label = camera.top ? `${name}: ${height.toFixed(1)} cm up` : name;
    pen.strokeStyle = "#51657a";
    pen.lineWidth = 2;
    pen.strokeRect(camera.left, camera.top, camera.width, camera.height);
    pen.fillStyle = "#fffc";
    pen.fillRect(camera.left + 1, camera.top + 1, pen.measureText(label).width + 10, 18);
    pen.fillStyle = "#222";
    pen.fillText(label, camera.left + 6, camera.top + 14);
  }

  #drawHandle(pen, parts) {
    pen.save();
    pen.strokeStyle = HANDLE_COLOUR;
    pen.textAlign = "center";
    for (const name of ["ring", ...Object.keys(KNOBS)]) delete this.#canvas.dataset[name];
    for (const [name, [x, y]] of Object.entries(parts)) {
      this.#canvas.dataset[name] = [x, y];
      pen.beginPath();
      pen.arc(x, y, name === "ring" ? RING_RADIUS : KNOB_RADIUS, 0, 2 * Math.PI);
      pen.lineWidth = name === "ring" ? 4 : 2;
      if (name !== "ring") {
        pen.fillStyle = "#fffc";
        pen.fill();
        pen.fillStyle = "#222";
        pen.fillText(name, x, y + 4);
      }
      pen.stroke();
    }
    pen.restore();
  }
}

function stroke(pen, camera, points, colour, width) {
  pen.beginPath();
  for (const point of points) pen.lineTo(...project(camera, point));
  pen.strokeStyle = colour;
  pen.lineWidth = width;
  pen.stroke();
}
