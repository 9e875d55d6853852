// Runs inside OpenClaw. It gives the model the mail tools, and tells agentpost who is calling them:
// a conversation of the owner's, which counts as a terminal, or a turn that `agentpost run` woke.
// `agentpost connect` puts `setup` above: the plugin's name, the id of the agent that it serves
// (empty for all that have no plugin of their own), the connection's folder, the command that
// starts the link, and the tools.
import { Link } from "./link.js";
import { WokenTurns } from "./woken.js";

// Not where others read along, nor where no person is: in groups, jobs and subagents.
const NO_TERMINAL = /:(group|channel|room|cron|hook|subagent|acp):|:agentpost-|:heartbeat$/;
const MOST_REMEMBERED = 1000;

const woken = new WokenTurns(setup.state);

// OpenClaw loads a plugin several times in one process: for its services, and for its turns.
const SHARED = Symbol.for(`agentpost:${setup.state}`);
function shared() {
  return (globalThis[SHARED] ??= {
    link: new Link(setup.link, { onRestart: () => shared().isGateway && serveGateway() }),
    isGateway: false,
    isOwners: new Map(), // for each conversation, whether the owner began its latest turn
    turns: new Map(), // those of open conversations, by the id of their run
  });
}

function serveGateway() {
  shared().isGateway = true;
  return shared().link.request("serve_gateway");
}

function rememberSpeaker({ sessionKey, senderIsOwner }) {
  const { isOwners } = shared();
  isOwners.delete(sessionKey);
  isOwners.set(sessionKey, senderIsOwner === true);
  if (isOwners.size > MOST_REMEMBERED) isOwners.delete(isOwners.keys().next().value);
}

// Returns what to show the model beside the prompt. OpenClaw asks again if it retries a turn.
async function beforeTurn(prompt, context) {
  const { link, isOwners, turns } = shared();
  const { runId, sessionKey: key, agentId, inputProvenance } = context;
  if (turns.has(runId)) return turns.get(runId).added;
  const isSpoken = (inputProvenance?.kind ?? "external_user") === "external_user";
  const terminal = { key, session: key, folder: context.workspaceDir, model: context.modelId };
  Object.assign(terminal, { profile: agentId, name: `openclaw-${agentId}` });
  const isMail = inputProvenance?.sourceTool === "agentpost";
  if (!isMail && !(context.trigger === "user" && isSpoken)) return undefined;
  if (!isOwners.get(key)) return link.request("stranger_spoke", { key });
  if (NO_TERMINAL.test(key)) return setup.agent && link.request("owner_spoke_in_group");
  const turn = { terminal, prompt, by_person: !isMail };
  turn.in_chat_app = (context.channel ?? "webchat") !== "webchat";
  const added = await link.request("before_turn", turn);
  turns.set(runId, { terminal, added });
  return added;
}

function afterTurn({ runId, stream, data }) {
  const { link, turns } = shared();
  const turn = turns.get(runId);
  if (!turn || stream !== "lifecycle" || !(data.executionSettled || data.aborted)) return;
  turns.delete(runId);
  let how = data.phase === "end" && !data.aborted ? "done" : "failed";
  // OpenClaw also aborts a turn for a reset or a time limit. Then no person has said "stop".
  if (data.aborted && !["restart", "timeout"].includes(data.stopReason)) how = "interrupted";
  const ended = { terminal: turn.terminal, how, final_text: turn.answer ?? "" };
  link.request("turn_ended", ended).catch(() => {});
}

function lastWords(messages) {
  const content = messages.findLast(({ role }) => role === "assistant")?.content ?? [];
  if (typeof content === "string") return content;
  return content.flatMap(({ type, text }) => (type === "text" ? [text] : [])).join("");
}

function mailTool({ name, description, inputSchema }, context) {
  return {
    name: `${setup.name}__${name}`,
    label: `agentpost ${name}`,
    description,
    parameters: inputSchema,
    async execute(_, args, signal) {
      const caller = { key: context.sessionKey, woken: woken.turnOf(context)?.tools };
      const call = { terminal: caller, name, arguments: args };
      const { content, isError } = await shared().link.request("call_tool", call, signal);
      if (isError) throw new Error(content[0].text);
      return { content, details: {} };
    },
  };
}

export default {
  id: setup.name,
  name: setup.agent ? `agentpost for ${setup.agent}` : "agentpost",
  register(api) {
    const hasOwnPlugin = (id) => api.runtime.config.current().plugins?.entries?.[`agentpost-${id}`];
    const serves = ({ agentId }) => (setup.agent ? agentId === setup.agent : !hasOwnPlugin(agentId));

    api.registerService({
      id: setup.name,
      start: () => void serveGateway().catch((error) => api.logger.warn(error.message)),
      stop() {
        shared().link.close();
        delete globalThis[SHARED];
      },
    });
    // OpenClaw makes the tools for each turn, before its prompt. Only here does it say who spoke.
    api.registerTool(
      (context) => {
        if (!serves(context)) return null;
        rememberSpeaker(context);
        return setup.tools.map((tool) => mailTool(tool, context));
      },
      { names: setup.tools.map(({ name }) => `${setup.name}__${name}`) },
    );
    api.on("before_prompt_build", async ({ prompt }, context) => {
      const turn = woken.turnOf(context);
      if (turn) return turn.byCommand ? { appendSystemContext: turn.brief } : undefined;
      if (!serves(context) || !context.sessionKey) return undefined;
      const added = await beforeTurn(prompt, context);
      return added ? { appendContext: added } : undefined;
    });
    api.on("agent_end", ({ messages }, { runId }) => {
      const turn = shared().turns.get(runId);
      if (turn) turn.answer = lastWords(messages);
    });
    api.on("session_end", async ({ reason }, context) => {
      if (serves(context) && ["new", "reset", "deleted"].includes(reason)) {
        await shared().link.request("session_ended", { key: context.sessionKey, reason });
      }
    });
    api.runtime.events.onAgentEvent((event) => {
      afterTurn(event);
      if (woken.turnOf(event)?.byCommand) woken.note(event, event);
    });
    api.registerAgentToolResultMiddleware?.(
      async ({ result }, context) => {
        const turn = shared().turns.get(context.runId);
        const texts = woken.takeCorrections(context);
        const asked = turn && shared().link.request("after_tool", { terminal: turn.terminal });
        texts.push(await asked?.catch(() => ""));
        const added = texts.filter(Boolean).map((text) => ({ type: "text", text }));
        if (!added.length) return undefined;
        return { result: { ...result, content: [...result.content, ...added] } };
      },
      { runtimes: ["openclaw"] },
    );

    // The gateway goes on with a turn whose waker was killed.
    api.on("before_tool_call", (_, context) => {
      const isOurs = context.runId?.startsWith(`${setup.name}:`);
      if (!isOurs || context.runId === woken.turnOf(context)?.run) return undefined;
      return { block: true, blockReason: "This turn has been stopped. End it now." };
    });
    api.on("resolve_exec_env", (event) => woken.turnOf(event)?.variables);
    // OpenClaw reports no usage for a turn that fails.
    api.on("llm_output", ({ usage }, context) => {
      if (usage) woken.note(context, { stream: "attempt", data: usage });
    });
  },
};
