// The take that is under way, and those that are saved.

import { byId, once, setEnabled, setStale, setText } from "./dom.js";

const PHASES = {
  preparing: "Getting ready…",
  ready: "Ready. Move the hand to start a take.",
  recording: "Recording.",
  paused: "The take is paused. Move the hand to go on, or keep or discard it.",
  saving: "Saving the take…",
  stopped: "The arm was stopped. Keep or discard the take.",
};
const UNDER_WAY = ["recording", "paused", "stopped"];
const OUTCOMES = { true: "success", false: "failure", null: "unknown" };
const LINGER_SECONDS = 1; // on a replay's last step

export class Takes {
  #link;
  #view;
  #hand;
  #question = null; // what it asks, for how long that makes sense, and what a yes does
  #selected = null; // a take's number
  #newest = null;
  #drawnRows = "";
  #replayedSince = 0;

  constructor(link, view, hand) {
    this.#link = link;
    this.#view = view;
    this.#hand = hand;
    byId("start").onclick = once(() => link.send({ call: "take/start" }));
    byId("gripper").onclick = () => this.toggleGripper();
    byId("keep-success").onclick = once(() => this.#keepAsSuccess());
    byId("keep-failure").onclick = once(() => link.send({ call: "take/keep_failure" }));
    byId("discard").onclick = once(() => link.send({ call: "take/discard" }));
    byId("confirm").onclick = () => this.#answer(true);
    byId("cancel").onclick = () => this.#answer(false);
    byId("replay").onclick = once(() => this.#toggleReplay());
    byId("relabel").onclick = once(() => this.#relabel());
    byId("remove").onclick = () => this.#amend(this.#selected, { removed: true });
    byId("restore").onclick = () => this.#amend(this.#selected, { removed: false });
  }

  get #teleop() {
    return this.#link.report("teleop") ?? {};
  }

  get #rows() {
    return this.#link.frame.takes ?? [];
  }

  #row(number) {
    return this.#rows.find((row) => row.number === number);
  }

  // The gripper starts no take, so a stray Space does nothing.
  get #canGrip() {
    return this.#link.scene.gripper && this.#hand.canDrive && this.#teleop.phase === "recording";
  }

  toggleGripper() {
    if (this.#canGrip) this.#link.send({ gripper: 1 - this.#teleop.gripper });
  }

  // Returns the status.
  show() {
    const { phase } = this.#teleop;
    const { steps = 0, gripper } = this.#link.frame.teleop ?? {};
    const { horizon, rate } = this.#link.scene;
    setStale("teleop", !phase);
    setEnabled("start", phase === "ready" && !this.#view.replay);
    for (const id of ["keep-success", "keep-failure", "discard"]) setEnabled(id, UNDER_WAY.includes(phase));
    setEnabled("gripper", this.#canGrip);
    setText("gripper", `${gripper ? "Open" : "Close"} the gripper (Space)`);
    const limit = horizon ? ` of the ${horizon / rate} s that a policy gets` : "";
    byId("time").value = horizon ? steps / horizon : 0;
    setText("length", `${(steps / rate).toFixed(1)} s${limit}`);
    byId("length").classList.toggle("late", Boolean(horizon) && steps > horizon);

    if (!this.#question?.stands()) this.#question = null;
    byId("question").classList.toggle("unseen", !this.#question);
    setText("question-text", this.#question?.text ?? "");
    this.#showRows();
    this.#advanceReplay();
    return this.#view.replay ? "Replaying a take. The arm does not move." : PHASES[phase];
  }

  #keepAsSuccess() {
    const keep = () => this.#link.send({ call: "take/keep_success" });
    const { take, phase } = this.#teleop;
    if (!this.#link.scene.simulated || this.#link.frame.success !== false) return keep();
    if (phase === "recording") this.#link.send({ call: "take/pause" }); // or it records the thinking
    this.#question = {
      text: "The task says that this take has failed.",
      stands: () => this.#teleop.take === take && UNDER_WAY.includes(this.#teleop.phase) && !this.#link.frame.success,
      onYes: keep,
    };
  }

  #relabel() {
    const { number, outcome, achieved } = this.#row(this.#selected);
    const relabel = () => this.#amend(number, { outcome: !outcome });
    if (outcome || !this.#link.scene.simulated || achieved !== false) return relabel();
    this.#question = {
      text: `The task says that take ${number} has failed.`,
      stands: () => this.#selected === number && this.#canEdit,
      onYes: relabel,
    };
  }

  #answer(isYes) {
    if (isYes) this.#question?.onYes();
    this.#question = null;
  }

  #amend(number, change) {
    this.#link.send({ amend: { number, ...change } });
  }

  get #canEdit() {
    return ["preparing", "ready"].includes(this.#teleop.phase);
  }

  // A replay would hide an arm that is on its way to the start pose.
  get #canReplay() {
    return this.#canEdit && this.#link.report("guard")?.name !== "homing";
  }

  #showRows() {
    const newest = this.#rows.at(-1)?.number ?? null;
    const isNew = newest !== this.#newest;
    if (isNew) this.#selected = this.#newest = newest;
    const selected = this.#row(this.#selected);
    const canEdit = this.#canEdit && Boolean(selected);
    setEnabled("replay", canEdit && this.#canReplay);
    setText("replay", this.#view.replay ? "End" : "Replay");
    setEnabled("relabel", canEdit && !selected.removed);
    setEnabled("remove", canEdit && !selected.removed);
    setEnabled("restore", canEdit && selected.removed);

    const drawn = JSON.stringify([this.#rows, this.#selected]);
    if (drawn === this.#drawnRows) return;
    this.#drawnRows = drawn;
    byId("takes").replaceChildren(...this.#rows.map((row) => this.#tableRow(row)));
    if (isNew) byId("list").scrollTop = byId("list").scrollHeight;
  }

  #tableRow({ number, steps, outcome, removed, sli, beta }) {
    const row = document.createElement("tr");
    const seconds = (steps / this.#link.scene.rate).toFixed(1);
    const fate = removed ? "removed" : OUTCOMES[outcome];
    for (const text of [`take ${number}`, seconds, fate, sli?.toFixed(3) ?? "none", beta?.toFixed(2) ?? "none"]) {
      row.insertCell().textContent = text;
    }
    row.classList.toggle("removed", removed);
    row.ariaSelected = number === this.#selected;
    row.onclick = () => {
      this.#selected = number;
    };
    return row;
  }

  #toggleReplay() {
    this.#view.replay = this.#view.replay ? null : { take: this.#selected, step: 0 };
    this.#replayedSince = performance.now();
  }

  #advanceReplay() {
    const { replay } = this.#view;
    if (!replay) return;
    const { rate } = this.#link.scene;
    const { steps } = this.#row(replay.take);
    const step = Math.floor((rate * (performance.now() - this.#replayedSince)) / 1000);
    const goesOn = this.#canReplay && replay.take === this.#selected && step < steps + LINGER_SECONDS * rate;
    this.#view.replay = goesOn ? { take: replay.take, step: Math.min(step, steps) } : null;
  }
}
