import { RING_PIXELS, View } from "./view.js";

const MOVE_KEYS = { KeyW: [-1, 0, 0], KeyS: [1, 0, 0], KeyA: [0, -1, 0], KeyD: [0, 1, 0], KeyQ: [0, 0, -1], KeyE: [0, 0, 1] };
const TURN_KEYS = { KeyI: [0, 1, 0], KeyK: [0, -1, 0], KeyJ: [-1, 0, 0], KeyL: [1, 0, 0], KeyU: [0, 0, 1], KeyO: [0, 0, -1] };
const KEY_TURN_SPEED = 1; // rad/s
const KEY_SPEED = 0.25; // m/s
const REPEAT_MILLISECONDS = 33;
const PHASES = {
  preparing: "Getting ready…",
  ready: "Ready. Move the hand to start a take.",
  recording: "Recording.",
  saving: "Saving the take…",
  stopped: "The arm was stopped. Keep or discard the take.",
};

const byId = (id) => document.getElementById(id);
const canvas = byId("view");
const socket = new WebSocket(`ws://${location.host}/${location.hash.slice(1)}`);
// With the time of the frame on show, the node can tell a message that was held up on its way.
const send = (message) => socket.readyState === WebSocket.OPEN && socket.send(JSON.stringify({ ...message, seen: frame.time }));
const held = new Set();
let scene, view, frame = {}, grip = null, pointer = null, betaTouchedAt = -Infinity;

const canDrive = () => ["ready", "recording"].includes(frame.teleop?.phase);

socket.onclose = () => {
  document.querySelectorAll("button, input").forEach((control) => { control.disabled = true; });
  byId("status").textContent = scene ? "The job has ended." : "Not connected. Open the whole address that trgail printed.";
};

socket.onmessage = ({ data }) => {
  const message = JSON.parse(data);
  if (message.scene) {
    scene = message.scene;
    view = new View(canvas, scene);
    byId("task").textContent = scene.task;
    byId(scene.job).hidden = false;
    byId("guard").hidden = !scene.guarded;
    byId("gripper").hidden = !scene.gripper;
    byId("press").hidden = !scene.press;
    requestAnimationFrame(draw);
    return;
  }
  frame = message;
  const status = { teleop: showTeleop, run: showPolicy, train: showTraining }[scene.job]();
  const disarmed = frame.guard?.name === "disarmed";
  const waiting = frame.problem && scene.job !== "train" ? `Waiting: ${frame.problem}.` : null;
  const unarmed = disarmed && frame.teleop?.phase !== "stopped" ? "Set the scene, stand clear, and arm the guard." : null;
  byId("status").textContent = waiting ?? unarmed ?? status ?? "Starting…";
  byId("success").hidden = !frame.success || scene.press;
  byId("refusal").textContent = frame.refusal ? `Refused: ${frame.refusal}.` : "";
  byId("guard-mode").textContent = frame.guard?.name ?? "not heard";
  byId("guard-reason").textContent = disarmed ? `Why: ${frame.guard.obstacle || frame.guard.message}.` : "";
  byId("arm").disabled = !disarmed || Boolean(frame.guard.obstacle);
};

let drawn;
function draw() {
  const ring = canDrive() && frame.hand ? grip ?? frame.hand : null;
  const picture = JSON.stringify([frame.places, ring, view.azimuth, view.elevation, view.scale]);
  if (frame.places && picture !== drawn) view.draw(frame.places, ring);
  drawn = picture;
  if (ring) canvas.dataset.ring = view.project(ring);
  requestAnimationFrame(draw);
}

function showTeleop() {
  const { phase, steps = 0, gripper } = frame.teleop ?? {};
  if (!canDrive()) letGo();
  byId("start").disabled = phase !== "ready";
  for (const id of ["keep-success", "keep-failure", "discard"]) byId(id).disabled = !["recording", "stopped"].includes(phase);
  byId("gripper").disabled = !canDrive();
  byId("gripper").textContent = `${gripper ? "Open" : "Close"} the gripper (Space)`;
  const late = scene.horizon && steps > scene.horizon;
  const limit = scene.horizon ? ` of the ${scene.horizon / scene.rate} s that a policy gets` : "";
  byId("time").value = scene.horizon ? steps / scene.horizon : 0;
  byId("length").textContent = `${(steps / scene.rate).toFixed(1)} s${limit}`;
  byId("length").className = late ? "late" : "";
  const cells = (frame.takes ?? []).map((take) => [
    take.name, (take.steps / scene.rate).toFixed(1), { true: "success", false: "failure", null: "unknown" }[take.outcome],
    take.sli?.toFixed(3) ?? "none", take.beta?.toFixed(2) ?? "none",
  ]);
  if (byId("takes").textContent !== cells.flat().join("")) {
    byId("takes").replaceChildren();
    for (const texts of cells) {
      const row = byId("takes").insertRow();
      for (const text of texts) row.insertCell().textContent = text;
    }
  }
  return PHASES[phase];
}

function showPolicy() {
  const { policy } = frame;
  if (!policy) return null;
  byId("beta-row").hidden = policy.beta_min === policy.beta_max;
  Object.assign(byId("beta"), { min: policy.beta_min, max: policy.beta_max });
  if (performance.now() - betaTouchedAt > 1500) byId("beta").value = policy.beta;
  byId("beta-value").textContent = `${policy.beta}, of ${policy.beta_min} to ${policy.beta_max}`;
  byId("episode").textContent = `Episode ${policy.episode}. ${policy.missed_periods} of ${policy.periods} periods missed.`;
  return "The policy is running.";
}

function showTraining() {
  const { learner } = frame;
  if (!learner) return null;
  const points = JSON.parse(learner.validations), last = Math.max(learner.steps, 1);
  byId("budget").value = learner.steps / Math.max(learner.budget, 1);
  byId("progress").textContent = learner.message;
  byId("last-step").textContent = `${Number(learner.steps).toLocaleString("en")} steps`;
  byId("curve").setAttribute("points", [...points, points.at(-1)].map(([steps, success]) => [30 + 268 * steps / last, 135 - 125 * success]).join(" "));
  return "Training. This is an arm as it explores.";
}

// An input moves the arm only while it is repeated, so a closed or frozen page stops it.
setInterval(() => {
  if (grip) send({ place: grip });
  else if (held.size) {
    const sum = (keys, speed) => {
      const [nearer, right, up] = [0, 1, 2].map((axis) => [...held].reduce((sum, key) => sum + (keys[key]?.[axis] ?? 0), 0));
      return [0, 1, 2].map((axis) => speed * (nearer * view.nearer[axis] + right * view.right[axis] + up * (axis === 2)));
    };
    send({ velocity: sum(MOVE_KEYS, KEY_SPEED), spin: sum(TURN_KEYS, KEY_TURN_SPEED) });
  }
}, REPEAT_MILLISECONDS);

function letGo() {
  if (grip || held.size) send({ velocity: [0, 0, 0] });
  if (grip) pointer = null;
  grip = null;
  held.clear();
}

function moveGrip(move) {
  grip = grip.map((value, axis) => value + move[axis]);
  grip[2] = Math.max(grip[2], scene.floor + 0.015);
}

const isOnRing = (event) => {
  if (!canDrive() || !frame.hand) return false;
  const [x, y] = view.project(frame.hand);
  return Math.hypot(event.offsetX - x, event.offsetY - y) < 1.6 * RING_PIXELS;
};

canvas.onpointerdown = (event) => {
  canvas.setPointerCapture(event.pointerId);
  pointer = event;
  grip = isOnRing(event) ? frame.hand : null;
};
canvas.onpointermove = (event) => {
  canvas.style.cursor = grip ? "grabbing" : isOnRing(event) ? "grab" : "default";
  if (!pointer || !view) return;
  const across = event.clientX - pointer.clientX, down = event.clientY - pointer.clientY;
  pointer = event;
  if (grip) moveGrip(view.unproject(across, down, event.shiftKey));
  else view.orbit(across, down);
};
canvas.onpointerup = canvas.onpointercancel = window.onblur = () => { letGo(); pointer = null; };
canvas.addEventListener("wheel", (event) => {
  event.preventDefault();
  if (grip) moveGrip([0, 0, -0.0004 * event.deltaY]);
  else if (view) view.zoom = Math.min(Math.max(view.zoom * Math.exp(-event.deltaY / 1000), 0.4), 4);
}, { passive: false });

const toggleGripper = () => send({ gripper: 1 - frame.teleop.gripper });
window.onkeydown = (event) => {
  if (event.code === "Escape") send({ call: "guard/stop" });
  if (event.code === "Space" && scene?.press && !event.repeat) send({ press: true });
  if (!canDrive() || event.ctrlKey || event.metaKey || event.altKey) return letGo();
  if (event.code === "Space") event.preventDefault();
  if (event.repeat) return;
  if (event.code in MOVE_KEYS || event.code in TURN_KEYS) held.add(event.code);
  if (event.code === "Space" && scene.gripper) toggleGripper();
};
window.onkeyup = (event) => {
  if (held.delete(event.code) && !held.size && !grip) send({ velocity: [0, 0, 0] });
};

for (const button of document.querySelectorAll("button")) {
  button.onclick = () => {
    button.blur(); // or a later Space would press it again
    if (button.id === "gripper") toggleGripper();
    else send(button.id === "press" ? { press: true } : { call: button.dataset.call });
  };
}
byId("beta").oninput = (event) => {
  betaTouchedAt = performance.now();
  send({ beta: Number(event.target.value) });
};
