// Runs in OpenCode's terminal, and gives it an address. The terminal's mail goes to the session
// that is on its screen. `agentpost connect` puts `setup` above: the commands that start the link
// and the mail tools.
import { randomUUID } from "node:crypto";
import { setTimeout } from "node:timers/promises";
import { createEffect, createRoot } from "solid-js";
import { Link } from "./link.js";

const OURS = { agentpost: true };
const TIME_TO_START = 20_000;
const TIME_TO_ANSWER = 5_000;

// Words for the model, which the screen does not show.
const hidden = (text) => ({ type: "text", text, synthetic: true, metadata: OURS });

class Terminal {
  #key = `opencode/${randomUUID()}`;
  #session; // undefined at the home screen
  #turn; // the one under way: { byMail }
  #heldWake; // the words of a wake that came while the session was busy
  #lastPrompt; // the latest message of the user's side, with its agent and model
  #seen = new Set(); // the ids of the parts that have been dealt with
  #hasTools = false;
  #lastError;
  #queue = Promise.resolve();

  constructor(api) {
    this.api = api;
    this.link = new Link(setup.link, {
      onWake: (_, text) => this.#inOrder(() => this.#wake(text)),
      onRestart: () => this.#inOrder(() => this.#open()),
    });
  }

  follow() {
    const { api } = this;
    const on = (type, handle) =>
      api.event.on(type, ({ properties }) =>
        this.#inOrder(() => properties.sessionID === this.#session && handle(properties)),
      );
    on("message.updated", ({ info }) => info.role === "user" && this.#onUserMessage(info));
    on("message.part.updated", ({ part }) => this.#onPart(part));
    on("session.status", ({ status }) => status.type === "idle" && this.#onIdle());
    // OpenCode forgets the tools when it reloads its settings.
    api.event.on("server.instance.disposed", () => {
      this.#hasTools = false;
      this.#inOrder(() => this.#open());
    });
    createRoot((dispose) => {
      api.lifecycle.onDispose(dispose);
      createEffect(() => {
        const { name, params } = api.route.current;
        const session = name === "session" ? params.sessionID : undefined;
        if (session || name === "home") this.#inOrder(() => this.#show(session));
      });
    });
    this.#addToPrompts();
    api.lifecycle.onDispose(() => this.link.close());
    // OpenCode takes no prompt until its plugins have started, so the first turn has the tools.
    return Promise.race([this.#queue, setTimeout(TIME_TO_START)]);
  }

  // OpenCode has no hook for this in a terminal, and its events come after it has called the model.
  // A prompt that does not pass here, such as a command's, gets its addition a step later.
  #addToPrompts() {
    const { session } = this.api.client;
    const send = session.prompt.bind(session);
    this.api.lifecycle.onDispose(() => delete session.prompt);
    session.prompt = async (prompt, options) => {
      const typed = prompt.parts?.find(({ type, synthetic }) => type === "text" && !synthetic);
      if (prompt.noReply || !typed) return send(prompt, options);
      let parts = prompt.parts;
      let isSent = false;
      this.#inOrder(async () => {
        await this.#show(prompt.sessionID);
        if (isSent || prompt.sessionID !== this.#session) return;
        const added = await this.#beginTurn(typed.text);
        if (isSent) return this.#add(added);
        parts = parts.map((part) => (part === typed ? { ...part, metadata: OURS } : part));
        if (added) parts.push(hidden(added));
      });
      await Promise.race([this.#queue, setTimeout(TIME_TO_ANSWER)]);
      isSent = true;
      return send({ ...prompt, parts }, options).catch((error) => {
        this.#inOrder(() => this.#isIdle() && this.#onIdle());
        throw error;
      });
    };
  }

  #inOrder(work) {
    this.#queue = this.#queue.then(work).catch((error) => {
      if (error.message === this.#lastError || error.code === "no_address") return;
      this.#lastError = error.message;
      const toast = { variant: "warning", title: "agentpost", duration: 15_000 };
      this.api.ui.toast({ ...toast, message: error.message });
    });
  }

  #tell(call, values) {
    const terminal = { key: this.#key, folder: this.api.state.path.directory };
    terminal.session = this.#session;
    terminal.model = this.#lastPrompt?.model.modelID;
    return this.link.request(call, { terminal, ...values });
  }

  async #open() {
    await this.#tell("open");
    if (this.#hasTools) return;
    this.#hasTools = true;
    const command = [...setup.tools, this.#key, this.api.state.path.directory];
    const config = { type: "local", command, timeout: 120_000 };
    await this.api.client.mcp.add({ name: "agentpost", config }, { throwOnError: true });
  }

  async #show(session) {
    const { client } = this.api;
    if (session && session === this.#session) return;
    if (session) {
      // A subagent's session is only looked at. One that is not found is OpenCode's placeholder.
      const { data: about } = await client.session.get({ sessionID: session });
      if (!about || about.parentID) return;
    }
    const [left, turn] = [this.#session, this.#turn];
    this.#session = session;
    this.#turn = this.#heldWake = this.#lastPrompt = undefined;
    // Its mail is given back, so the turn would do work that is then done again.
    if (turn?.byMail) await client.session.abort({ sessionID: left });
    if (left) await this.#tell("clear");
    await this.#open();
  }

  #onUserMessage(info) {
    // OpenCode also updates earlier messages. Ids ascend.
    if (info.id >= (this.#lastPrompt?.id ?? "")) this.#lastPrompt = info;
  }

  async #onPart(part) {
    const isPrompt =
      part.type === "text" && part.messageID === this.#lastPrompt?.id && !part.synthetic;
    const isResult = part.type === "tool" && part.state.time?.end && this.#turn;
    if (!(isPrompt || isResult) || part.metadata?.agentpost || this.#seen.has(part.id)) return;
    this.#seen.add(part.id);
    if (isResult) return this.#add(await this.#tell("after_tool"));
    return this.#add(await this.#beginTurn(part.text));
  }

  // Returns what to show the model beside a person's prompt.
  async #beginTurn(prompt) {
    this.#heldWake = undefined;
    if (!this.#hasTools) await this.#open();
    this.#turn = { byMail: false };
    return this.#tell("before_turn", { prompt });
  }

  #isIdle() {
    return (this.api.state.session.status(this.#session)?.type ?? "idle") === "idle";
  }

  // Adds words for the model to the turn under way.
  async #add(text) {
    if (!text) return;
    const parts = [hidden(text)];
    await this.api.client.session.prompt({ ...(await this.#asBefore()), noReply: true, parts });
  }

  async #wake(notice) {
    const { client, route } = this.api;
    if (this.#turn || !this.#isIdle()) {
      this.#heldWake = notice;
      return;
    }
    if (!this.#session) {
      this.#session = (await client.session.create({}, { throwOnError: true })).data.id;
      route.navigate("session", { sessionID: this.#session });
    }
    const mail = await this.#tell("take_mail");
    if (mail) await this.#startTurn(notice, mail);
  }

  async #startTurn(shown, mail) {
    const parts = [{ type: "text", text: shown, metadata: OURS }];
    if (mail) parts.push(hidden(mail));
    try {
      const prompt = { ...(await this.#asBefore()), parts };
      await this.api.client.session.promptAsync(prompt, { throwOnError: true });
      this.#turn = { byMail: true };
    } catch (error) {
      await this.#tell("turn_ended", { how: "failed" });
      throw error;
    }
  }

  // A session in plan mode must stay in it, and keep its model.
  async #asBefore() {
    const messages = this.api.state.session.messages(this.#session);
    const last = this.#lastPrompt ?? messages.findLast(({ role }) => role === "user");
    const { agent, model } = last ?? {};
    return { sessionID: this.#session, agent, model, variant: model?.variant };
  }

  async #onIdle() {
    if (this.#turn) {
      const { data } = await this.api.client.session.messages({ sessionID: this.#session, limit: 5 });
      this.#turn = undefined;
      this.#seen.clear();
      const again = await this.#tell("turn_ended", ending(data ?? []));
      if (again) return this.#startTurn(again);
    }
    const notice = this.#heldWake;
    this.#heldWake = undefined;
    return notice && this.#wake(notice);
  }
}

// How a turn has ended, by the last messages of its session.
function ending(messages) {
  const last = messages.findLast(({ info }) => info.role === "assistant" && !info.summary);
  const { error, finish } = last?.info ?? {};
  if (!last || (error && error.name !== "MessageAbortedError")) return { how: "failed" };
  // A turn ends with its tool calls if the person has refused one.
  if (error || !finish || finish === "tool-calls") return { how: "interrupted" };
  const texts = last.parts.filter(({ type }) => type === "text").map(({ text }) => text);
  return { how: "done", final_text: texts.join("") };
}

export default {
  id: "agentpost",
  async tui(api) {
    // The tools of `opencode attach` run in a server that other terminals share.
    if (!process.argv.includes("attach")) await new Terminal(api).follow();
  },
};
