// The connection to the job. Its state is connecting, live, lost, refused, ended or crashed.

const ANSWER_MILLISECONDS = 100;
const SILENCE_MILLISECONDS = 1000;
const GIVE_UP_MILLISECONDS = 3000; // on a silent socket, for a new one
const RETRY_MILLISECONDS = 400;
const REFUSALS_TO_BELIEVE = 3;

export const ADDRESS = `ws://${location.host}/${location.hash.slice(1)}`;

export class Link {
  state = "connecting";
  scene = null;
  frame = {};
  ending = null;
  #socket = null;
  #heardAt = performance.now();
  #answeredAt = -Infinity;
  #refusals = 0;
  #unconfirmed = [];
  #onChange;

  constructor(onChange) {
    this.#onChange = onChange;
    this.#connect();
    setInterval(() => this.#watchSilence(), ANSWER_MILLISECONDS);
    document.addEventListener("visibilitychange", () => this.send({}));
  }

  get isLive() {
    return this.state === "live";
  }

  // PPO trains many simulated arms at once, and they have no episodes to follow.
  get hasOneArm() {
    const { job, guarded, press } = this.scene;
    return job !== "train" || guarded || press || "episodes" in this.frame;
  }

  // Who drives, if that is live. The node that says so also reports the episodes.
  get takeover() {
    return this.report("episodes") && this.frame.takeover;
  }

  // A node's report, or nothing if that is not live.
  report(name) {
    return this.isLive && !this.frame.stale.includes(name) ? this.frame[name] : undefined;
  }

  // With the time of the frame on show, the node can tell a message that was held up on its way.
  send(message) {
    if (this.#socket?.readyState !== WebSocket.OPEN) return;
    this.#socket.send(JSON.stringify({ seen: this.frame.time, hidden: document.hidden, ...message }));
  }

  // It is sent again on the next connection, if this one may have lost it.
  insist(message) {
    const dated = { seen: this.frame.time, ...message };
    this.#unconfirmed.push({ dated, sentAt: performance.now() });
    this.send(dated);
  }

  isInsistingOn(call) {
    return this.#unconfirmed.some(({ dated }) => dated.call === call);
  }

  async #connect() {
    try {
      // A browser does not say why a WebSocket failed. If this works, the key was refused.
      await fetch("page.css", { signal: AbortSignal.timeout(GIVE_UP_MILLISECONDS) });
    } catch {
      this.#refusals = 0;
      this.#retry();
      return;
    }
    this.#heardAt = performance.now();
    this.#refusals += 1;
    this.#socket = new WebSocket(ADDRESS);
    this.#socket.onmessage = ({ data }) => this.#take(JSON.parse(data));
    this.#socket.onclose = () => this.#retry();
  }

  #retry() {
    if (this.#socket) {
      this.#socket.onmessage = this.#socket.onclose = null;
      this.#socket.close();
      this.#socket = null;
    }
    if (this.ending) return;
    if (this.#refusals >= REFUSALS_TO_BELIEVE) this.#change("refused");
    else if (this.scene) this.#change("lost");
    setTimeout(() => this.#connect(), RETRY_MILLISECONDS);
  }

  #take(message) {
    if (message.scene) {
      this.scene = message.scene;
      this.#refusals = 0;
      for (const { dated } of this.#unconfirmed) this.send(dated);
    } else if (message.ending) {
      this.ending = message.ending;
      this.#change(message.ending.kind === "crashed" ? "crashed" : "ended");
    } else if (message.time !== undefined && message.time !== this.frame.time) {
      this.#takeFrame(message);
    }
  }

  #takeFrame(frame) {
    const now = performance.now();
    this.frame = frame;
    this.#heardAt = now;
    this.#unconfirmed = this.#unconfirmed.filter(({ sentAt }) => now - sentAt < SILENCE_MILLISECONDS);
    // The answer shows that this page is alive. A timer would be slowed in a hidden tab.
    if (now - this.#answeredAt > ANSWER_MILLISECONDS) {
      this.#answeredAt = now;
      this.send({});
    }
    this.#change("live");
  }

  #watchSilence() {
    if (this.ending || !this.#socket) return;
    const silence = performance.now() - this.#heardAt;
    if (silence > GIVE_UP_MILLISECONDS) {
      this.#refusals = 0;
      this.#retry();
    } else if (silence > SILENCE_MILLISECONDS && this.isLive) {
      this.#change("lost");
    }
  }

  #change(state) {
    this.state = state;
    this.#onChange();
  }
}
