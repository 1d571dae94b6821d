// Drives the hand by the handle and by keys. An input moves the arm only while it is repeated,
// so a closed or frozen page stops it.

import { UP, add, fromViewer, times, turned } from "./geometry.js";

// Toward the viewer, to their right and upward. A tilt swings the fingers the way its key lies.
const MOVE_KEYS = { KeyW: [-1, 0, 0], KeyS: [1, 0, 0], KeyA: [0, -1, 0], KeyD: [0, 1, 0], KeyQ: [0, 0, -1], KeyE: [0, 0, 1] };
const TURN_KEYS = { KeyI: [0, 1, 0], KeyK: [0, -1, 0], KeyJ: [-1, 0, 0], KeyL: [1, 0, 0], KeyU: [0, 0, 1], KeyO: [0, 0, -1] };
const KEY_SPEED = 0.25; // m/s
const KEY_TURN_SPEED = 1.2; // rad/s
const RAMP_MILLISECONDS = 300; // to a key's full speed, so that a tap is a fine step
const TURN_LEAD_SECONDS = 0.2;
const TURN_PER_PIXEL = 0.01; // rad
const WHEEL_LIFT = 0.0004; // m for each unit
const LOWEST = 0.015; // m above the table
const REPEAT_MILLISECONDS = 33;

// A touch or a tap that is slighter than this starts no take, and takes the arm from no policy.
const STRAY_PIXELS = 12;
const STRAY_MILLISECONDS = 150;

export class Hand {
  #canvas;
  #link;
  #view;
  #keys = new Map(); // since when each is held
  #pointer = null; // the last event of the one that is down
  #grip = null; // the part that is held, and the pose that it asks for
  #isMoving = false;
  #repeatedAt = 0;

  constructor(canvas, link, view) {
    this.#canvas = canvas;
    this.#link = link;
    this.#view = view;
    view.handle = () => (this.canDrive ? this.#grip?.place ?? view.facts.hand.slice(0, 3) : null);
    canvas.onpointerdown = (event) => this.#grab(event);
    canvas.onpointermove = (event) => this.#drag(event);
    canvas.onpointerup = canvas.onpointercancel = (event) => this.#release(event);
    canvas.addEventListener("wheel", (event) => this.#scroll(event), { passive: false });
    canvas.oncontextmenu = () => this.letGo();
    window.addEventListener("blur", () => this.letGo());
    setInterval(() => this.#repeat(), REPEAT_MILLISECONDS);
  }

  // Nobody drives an arm that they cannot see.
  get canDrive() {
    const canSee = this.#view.isCurrent && !this.#view.replay;
    return canSee && (["ready", "recording", "paused"].includes(this.#phase) || Boolean(this.#link.takeover?.in_episode));
  }

  get #phase() {
    return this.#link.report("teleop")?.phase;
  }

  pressKey(code) {
    if (this.canDrive && (code in MOVE_KEYS || code in TURN_KEYS)) this.#keys.set(code, performance.now());
  }

  releaseKey(code) {
    if (this.#keys.delete(code)) this.#repeat();
  }

  letGo() {
    if (this.#grip) this.#pointer = null;
    this.#grip = null;
    this.#keys.clear();
    this.#rest();
  }

  #grab(event) {
    if (this.#pointer || event.button !== 0) return;
    event.target.setPointerCapture(event.pointerId);
    this.#pointer = event;
    const part = this.#view.partAt(event.offsetX, event.offsetY);
    if (!part) return;
    const { hand } = this.#view.facts;
    this.#grip = { part, origin: event, place: hand.slice(0, 3), orientation: null, isMeant: false };
  }

  #drag(event) {
    this.#canvas.classList.toggle("on-handle", Boolean(this.#view.partAt(event.offsetX, event.offsetY)));
    if (event.pointerId !== this.#pointer?.pointerId) return;
    const across = event.clientX - this.#pointer.clientX;
    const down = event.clientY - this.#pointer.clientY;
    this.#pointer = event;
    if (!this.#grip) {
      this.#view.orbit(across, down);
      return;
    }

    const { camera } = this.#view;
    const { part, origin } = this.#grip;
    const travel = Math.hypot(event.clientX - origin.clientX, event.clientY - origin.clientY);
    this.#grip.isMeant ||= travel > STRAY_PIXELS;
    if (part === "turn") {
      this.#turn(times(UP, across * TURN_PER_PIXEL));
    } else if (part === "tilt") {
      this.#turn(times(fromViewer(camera, [across, -down, 0]), TURN_PER_PIXEL));
    } else if (part === "lift" || event.shiftKey) {
      this.#move(times(UP, -down / camera.scale / Math.cos(camera.elevation)));
    } else {
      this.#move(times(fromViewer(camera, [down / Math.sin(camera.elevation), across, 0]), 1 / camera.scale));
    }
  }

  #release(event) {
    if (event.pointerId !== this.#pointer?.pointerId) return;
    this.#pointer = null;
    this.#grip = null;
    this.#repeat();
  }

  #scroll(event) {
    event.preventDefault();
    if (this.#grip) {
      this.#grip.isMeant = true;
      this.#move(times(UP, -WHEEL_LIFT * event.deltaY));
    } else {
      this.#view.zoomBy(Math.exp(-event.deltaY / 1000));
    }
  }

  #move(shift) {
    const place = add(this.#grip.place, shift);
    if (shift[2] < 0) place[2] = Math.max(place[2], this.#link.scene.floor + LOWEST);
    this.#grip.place = place;
  }

  #turn(turn) {
    this.#grip.orientation = turned(this.#grip.orientation ?? this.#view.facts.hand.slice(3), turn);
  }

  #repeat() {
    const now = performance.now();
    const seconds = Math.min(now - this.#repeatedAt, 3 * REPEAT_MILLISECONDS) / 1000;
    this.#repeatedAt = now;
    this.#canvas.classList.toggle("held", Boolean(this.#grip));
    if (!this.canDrive) return this.letGo();
    const isKeyMeant = [...this.#keys.values()].some((since) => now - since > STRAY_MILLISECONDS);
    const isUnderWay = this.#phase === "recording" || this.#link.takeover?.driver === "person";
    const isMeant = isUnderWay || isKeyMeant || this.#grip?.isMeant;
    if (!isMeant || !(this.#grip || this.#keys.size)) return this.#rest();

    const velocity = times(this.#sumOf(MOVE_KEYS, now), KEY_SPEED);
    const spin = times(this.#sumOf(TURN_KEYS, now), KEY_TURN_SPEED);
    this.#isMoving = true;
    if (!this.#grip) return this.#link.send({ velocity, spin });
    // While the handle is held, the keys move it. Their turn stays just ahead of the hand.
    this.#move(times(velocity, seconds));
    let { orientation } = this.#grip;
    if (spin.some(Boolean)) {
      orientation = turned(this.#view.facts.hand.slice(3), times(spin, TURN_LEAD_SECONDS));
      this.#grip.orientation = null;
    }
    this.#link.send({ place: this.#grip.place, orientation });
  }

  #sumOf(directions, now) {
    let sum = [0, 0, 0];
    for (const [code, since] of this.#keys) {
      const share = Math.min(0.2 + (now - since) / RAMP_MILLISECONDS, 1);
      if (code in directions) sum = add(sum, times(directions[code], share));
    }
    return fromViewer(this.#view, sum);
  }

  #rest() {
    if (this.#isMoving) this.#link.send({ velocity: [0, 0, 0] });
    this.#isMoving = false;
  }
}
