// Who drives while a policy runs, and the controls that take the arm and hand it back.

import { byId, once, setEnabled, setStale, setText } from "./dom.js";

export class Takeover {
  #link;
  #hand;

  constructor(link, hand) {
    this.#link = link;
    this.#hand = hand;
    byId("take-over").onclick = () => link.send({ call: "teleop/take_over" });
    byId("hand-back").onclick = once(() => this.#handBack());
    byId("grip").onclick = () => this.#toggleGripper();
    byId("grip").hidden = !link.scene.gripper;
  }

  // Its keys lie apart from those that move the hand.
  pressKey(code) {
    if (code === "KeyG") this.#toggleGripper();
    if (code === "Backspace") this.#handBack();
  }

  // Returns the status, if a person has the arm.
  show() {
    const state = this.#link.takeover;
    const isTaken = state?.driver === "person";
    byId("takeover").hidden = byId("driving").hidden = !this.#link.hasOneArm;
    byId("takeover").classList.toggle("taken", isTaken);
    setStale("takeover", !state);
    setText("driver", state ? { person: "a person", policy: "the policy" }[state.driver] : "not heard");
    setText("grip", `${state?.gripper ? "Open" : "Close"} (G)`);
    setEnabled("take-over", Boolean(state) && !isTaken);
    setEnabled("grip", this.#hand.canDrive);
    setEnabled("hand-back", isTaken);
    return isTaken ? "A person has the arm. The policy waits until it is handed back." : undefined;
  }

  #toggleGripper() {
    if (this.#link.scene.gripper && this.#hand.canDrive) this.#link.send({ gripper: 1 - this.#link.takeover.gripper });
  }

  #handBack() {
    if (this.#link.takeover?.driver !== "person") return;
    this.#hand.letGo();
    this.#link.send({ call: "teleop/release" });
  }
}
