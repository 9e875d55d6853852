// A plugin's side of its link to agentpost. link.py describes what the two say to each other.
import { spawn } from "node:child_process";
import { createInterface } from "node:readline";

const RESTART_AFTER = 5_000;

export class Link {
  #child;
  #waiting = new Map();
  #lastId = 0;
  #isClosed = false;

  // `onWake(key, text)` is to start a turn. `onRestart()` is to open the terminals again.
  constructor(command, { onWake = () => {}, onRestart = () => {} } = {}) {
    Object.assign(this, { command, onWake, onRestart });
  }

  // Returns the result, or throws an error whose message is meant for the person or the model.
  request(call, values = {}, signal = undefined) {
    if (this.#isClosed) return Promise.reject(new Error("The plugin of agentpost has stopped."));
    const child = (this.#child ??= this.#start());
    const id = ++this.#lastId;
    const write = (line) => child.stdin.write(`${JSON.stringify(line)}\n`);
    const cancel = () => write({ call: "cancel_tool", id });
    return new Promise((resolve, reject) => {
      this.#waiting.set(id, { resolve, reject });
      child.stdout.ref?.();
      write({ call, id, ...values });
      signal?.addEventListener("abort", cancel, { once: true });
    }).finally(() => signal?.removeEventListener("abort", cancel));
  }

  // The end of its input makes the other side close all terminals, and exit.
  close() {
    this.#isClosed = true;
    this.#child?.stdin.end();
  }

  #start() {
    const [program, ...args] = this.command;
    // In a session of its own, it outlives a closed window long enough to give the mail back.
    const options = { stdio: ["pipe", "pipe", "ignore"], detached: true, windowsHide: true };
    const child = spawn(program, args, options);
    createInterface({ input: child.stdout }).on("line", (line) => this.#onLine(JSON.parse(line)));
    child.stdin.on("error", () => {});
    child.on("error", () => this.#onEnd(child));
    child.on("close", () => this.#onEnd(child));
    // An idle link must not keep the host from exiting.
    child.unref();
    child.stdin.unref?.();
    return child;
  }

  #onLine(line) {
    if (line.wake) return this.onWake(line.wake, line.text);
    const { resolve, reject } = this.#waiting.get(line.id);
    this.#waiting.delete(line.id);
    if (!this.#waiting.size) this.#child.stdout.unref?.();
    return line.error ? reject(Object.assign(new Error(line.error), line)) : resolve(line.result);
  }

  #onEnd(child) {
    if (child !== this.#child) return;
    this.#child = undefined;
    const error = new Error("agentpost has stopped. To find out why: agentpost doctor");
    for (const { reject } of this.#waiting.values()) reject(error);
    this.#waiting.clear();
    setTimeout(() => this.#isClosed || this.onRestart(), RESTART_AFTER).unref();
  }
}
