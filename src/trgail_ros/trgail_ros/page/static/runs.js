// A policy that runs or learns: its episodes, β, the presses of success and the curve.

import { byId, setEnabled, setStale, setText } from "./dom.js";

const BETA_SETTLE_MILLISECONDS = 1500; // in which the slider is the person's, and not the policy's
const TALLIED = { success: "succeeded", failure: "failed", stopped: "stopped", over: "not judged" };

const grouped = (count) => Number(count).toLocaleString("en");

export class Runs {
  #link;
  #betaTouchedAt = -Infinity;
  #pressesBefore = null; // how many were acknowledged when this page last pressed

  constructor(link) {
    this.#link = link;
    byId("press").onclick = () => this.press();
    byId("call-success").onclick = () => this.#overrule(true);
    byId("call-failure").onclick = () => this.#overrule(false);
    byId("beta").oninput = (event) => {
      this.#betaTouchedAt = performance.now();
      link.send({ beta: Number(event.target.value) });
    };
  }

  press() {
    const { episodes } = this.#link.frame;
    if (!this.#link.scene.press || !episodes || this.#link.ending) return;
    this.#pressesBefore = episodes.presses;
    this.#link.insist({ press: episodes.episode_for_press });
  }

  // Returns the status, or nothing during start-up.
  show() {
    const { scene, frame } = this.#link;
    this.#showEpisodes();
    if (scene.press) this.#showPresses();
    if (scene.learned_success) this.#showVerdict();
    if (scene.job === "run") this.#showPolicy();
    else this.#showTraining();

    const { episodes, learner } = frame;
    if (!this.#link.hasOneArm) return learner && "Training. This is one of its arms as it explores.";
    if (!episodes?.episode) return undefined;
    if (scene.job === "run") return episodes.running ? "The policy is running." : "Between episodes.";
    return episodes.running ? "Training. The arm is exploring." : "Training. It learns from the last episode.";
  }

  #overrule(isSuccess) {
    this.#link.send({ overrule: isSuccess, episode: this.#link.frame.episodes.episode });
  }

  #showVerdict() {
    const { running, verdict = null } = this.#link.report("episodes") ?? {};
    setEnabled("call-success", running);
    setEnabled("call-failure", running);
    const seen = running ? `The cameras see ${this.#link.frame.success ? "a" : "no"} success.` : "";
    setText("verdict", verdict === null ? seen : `Overruled: it is a ${verdict ? "success" : "failure"}.`);
  }

  #showEpisodes() {
    const { episodes } = this.#link.frame;
    const { horizon } = this.#link.scene;
    byId("episodes").hidden = !this.#link.hasOneArm;
    setStale("episodes", !this.#link.report("episodes"));
    if (!episodes?.episode) return setText("episode", "No episode has begun.");
    const state = episodes.running ? "is running" : `has ended: ${TALLIED[episodes.last_outcome]}`;
    setText("episode", `Episode ${episodes.episode} ${state}.`);
    byId("episode-time").value = horizon ? episodes.steps / horizon : 0;
    const { success = 0, failure = 0, ...others } = episodes.tally;
    const counts = Object.entries({ success, failure, ...others });
    setText("tally", `So far ${counts.map(([outcome, count]) => `${count} ${TALLIED[outcome]}`).join(", ")}.`);
  }

  #showPresses() {
    const { episodes } = this.#link.frame;
    setEnabled("press", Boolean(episodes?.episode) && !this.#link.ending);
    let note = "A late press counts for the episode that has just ended.";
    if (episodes?.presses === this.#pressesBefore) {
      note = "Your press is not acknowledged yet…";
    } else if (episodes?.presses && episodes.pressed_episode === null) {
      note = `Press ${episodes.presses} did not count: it came after a stop, or before the first episode.`;
    } else if (episodes?.presses) {
      note = `Press ${episodes.presses} counted: episode ${episodes.pressed_episode} is a success.`;
    }
    setText("press-note", note);
  }

  #showPolicy() {
    const { policy } = this.#link.frame;
    const isLive = Boolean(this.#link.report("policy"));
    setStale("run", !isLive);
    setEnabled("beta", isLive);
    if (!policy) return;
    byId("beta-row").classList.toggle("unseen", policy.beta_min === policy.beta_max);
    Object.assign(byId("beta"), { min: policy.beta_min, max: policy.beta_max });
    if (performance.now() - this.#betaTouchedAt > BETA_SETTLE_MILLISECONDS) byId("beta").value = policy.beta;
    setText("beta-value", `${policy.beta}, of ${policy.beta_min} to ${policy.beta_max}`);
    setText("periods", `${policy.missed_periods} of ${policy.periods} control periods missed.`);
  }

  #showTraining() {
    const { learner } = this.#link.frame;
    const isOneArm = this.#link.hasOneArm;
    setStale("train", !this.#link.isLive);
    setText("legend", isOneArm ? "Success of the latest episodes." : "Success in validation (blue), and while exploring (grey).");
    if (!learner) return setText("progress", "No policy yet: the demos are being cloned.");
    byId("budget").value = learner.steps / Math.max(learner.budget, 1);
    // On one arm the first point is of no episodes at all.
    const validations = JSON.parse(learner.validations).slice(isOneArm ? 1 : 0);
    const latest = validations.length ? ` Success is at ${Math.round(100 * validations.at(-1)[1])}%.` : "";
    setText("progress", `${grouped(learner.steps)} of at most ${grouped(learner.budget)} steps.${latest}`);
    setText("last-step", `${grouped(learner.steps)} steps`);

    const toPixels = ([steps, success]) => [30 + (268 * steps) / Math.max(learner.steps, 1), 135 - 125 * success];
    const judged = validations.map(toPixels);
    const exploring = isOneArm ? [] : JSON.parse(learner.exploring ?? "[]").map(toPixels);
    const line = (points) => (points.length ? `M${points[0]}L${points.join(" ")}` : "");
    byId("curve").setAttribute("d", line(judged));
    byId("dots").setAttribute("d", (isOneArm ? judged.slice(-1) : judged).map((point) => line([point])).join(""));
    byId("exploring").setAttribute("d", line(exploring));
    byId("exploring-dot").setAttribute("d", line(exploring.slice(-1)));
  }
}
