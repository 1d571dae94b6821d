// Puts the page together, and owns the status line, the guard's controls and the keys.

import { Cameras } from "./cameras.js";
import { byId, once, setEnabled, setStale, setText } from "./dom.js";
import { Hand } from "./hand.js";
import { Link } from "./link.js";
import { Runs } from "./runs.js";
import { Takeover } from "./takeover.js";
import { Takes } from "./takes.js";
import { View } from "./view.js";

const STOP = "guard/stop";
const ENDINGS = {
  finished: "The job has finished.",
  interrupted: "The job has ended.",
  unknown: "The job has ended. Its terminal says why.",
  crashed: "The job has crashed.",
};

const link = new Link(show);
let view, hand, takes, runs, takeover;

function setUp(scene) {
  view = new View(byId("view"), link);
  hand = new Hand(byId("view"), link, view);
  if (scene.cameras.length) new Cameras(link, view);
  const isTeleop = scene.job === "teleop";
  if (isTeleop) {
    takes = new Takes(link, view, hand);
  } else {
    runs = new Runs(link);
    takeover = new Takeover(link, hand);
  }
  setText("task", scene.task);
  setText("goal-text", scene.goal);
  const wanted = {
    goal: scene.goal,
    guard: scene.guarded,
    stop: scene.guarded,
    teleop: isTeleop,
    kept: isTeleop,
    driving: isTeleop,
    gripper: scene.gripper,
    pressing: scene.press,
    overruling: scene.learned_success,
    run: scene.job === "run",
    train: scene.job === "train",
    "box-note": scene.workspace,
  };
  for (const [id, isWanted] of Object.entries(wanted)) byId(id).hidden = !isWanted;
}

function show() {
  document.body.dataset.link = link.state;
  if (!link.scene) return setText("status", describeLink());
  if (!view) setUp(link.scene);
  const usualActivity = (takes ?? runs).show();
  const activity = takeover?.show() ?? usualActivity;
  setText("status", link.isLive ? describeJob(activity) : describeLink());
  setText("refusal", link.isLive && link.frame.refusal ? `Refused: ${link.frame.refusal}.` : "");
  showGuard();
  showView();
}

function describeLink() {
  if (link.ending) return `${ENDINGS[link.ending.kind]} ${link.ending.cause}`.trim();
  if (link.state === "connecting") return "Connecting…";
  if (link.state === "refused" && link.scene) return "This job is gone, and another has its port. Open that one's address.";
  if (link.state === "refused") return "Not connected. Open the whole address that trgail printed.";
  const lost = "The link to the job is lost. Reconnecting…";
  if (!link.scene.guarded) return lost;
  if (link.isInsistingOn(STOP)) return `${lost} Your Stop has not arrived: use the arm's own.`;
  return `${lost} The arm stops if this page armed it. If not, it may be moving.`;
}

function describeJob(activity) {
  const { frame, scene } = link;
  const guard = link.report("guard");
  if (!frame.has_shown_arm) {
    return scene.simulated ? "Starting…" : `Starting… Waiting: ${frame.problem}.`;
  }
  if (frame.problem) return `Waiting: ${frame.problem}.`;
  const silent = frame.stale.filter((name) => name !== "episodes" || scene.job === "run");
  if (silent.length) return `Waiting: the ${silent[0] === "episodes" ? "policy" : silent[0]} node is silent.`;
  if (view.replay || frame.teleop?.phase === "stopped") return activity;
  if (guard?.name === "homing") return "The arm is moving to its start pose.";
  if (guard?.name === "disarmed" && !guard.obstacle) return "Set the scene, stand clear, and arm the guard.";
  if (guard?.name === "disarmed" && frame.episodes) return `The guard cannot be armed: ${guard.obstacle}.`;
  return (guard?.name !== "disarmed" && activity) || "Starting…";
}

function showGuard() {
  const guard = link.report("guard");
  const isDisarmed = guard?.name === "disarmed";
  setText("guard-mode", guard?.name ?? (link.ending ? "ended" : "not heard"));
  setText("guard-reason", isDisarmed ? `Why: ${guard.message}.` : "");
  setEnabled("arm", isDisarmed && !guard.obstacle && !view.replay);
  setEnabled("stop", !link.ending);
}

function showView() {
  const { frame, scene } = link;
  const isLive = link.isLive && !frame.problem && view.isCurrent;
  let veil = "";
  if (view.replay) veil = `Replay of take ${view.replay.take}: ${(view.replay.step / scene.rate).toFixed(1)} s`;
  else if (!isLive) veil = view.facts || !link.isLive ? "Not live" : "Starting…";
  setText("veil", veil);
  setStale("view", !isLive && !view.replay);
  setText("no-gl", view.facts?.no_gl ? `This is only a sketch. ${view.facts.no_gl}` : "");
  byId("success").hidden = Boolean(veil) || !frame.success || scene.press;
}

function stop() {
  hand?.letGo();
  if (link.scene?.guarded) link.insist({ call: STOP });
  show();
}

byId("stop").onpointerdown = byId("stop").onclick = stop;
byId("arm").onclick = once(() => link.send({ call: "guard/arm" }));
// A button that kept the focus would be pressed again by Enter.
for (const button of document.querySelectorAll("button")) button.onmousedown = (event) => event.preventDefault();

// Space works the gripper or reports success, and a job has only one of the two. It presses no
// button, except Stop, which takes no focus unless assistive software gives it.
window.onkeydown = (event) => {
  if (event.code === "Space") event.preventDefault();
  if (event.code === "Escape" || (event.code === "Space" && event.target === byId("stop"))) return stop();
  if (event.ctrlKey || event.metaKey || event.altKey) return hand?.letGo();
  if (event.repeat) return;
  if (event.code === "Space") takes ? takes.toggleGripper() : runs?.press();
  hand?.pressKey(event.code);
  takeover?.pressKey(event.code);
};
window.onkeyup = (event) => {
  if (event.code === "Space") event.preventDefault();
  hand?.releaseKey(event.code);
};
window.onhashchange = () => location.reload();
