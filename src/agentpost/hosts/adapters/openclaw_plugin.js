// OpenClaw has no command hooks, so this plugin passes its events on to agentpost's hook.
// `agentpost connect` puts `seat` above: the server's name, the agent's id, the hook command and
// the connection's folder.
import { execFile } from "node:child_process";
import { createHash } from "node:crypto";
import { appendFileSync, existsSync, readFileSync } from "node:fs";
import { join } from "node:path";

function hook(event, context, more = {}, options = []) {
  const [program, ...args] = seat.hook;
  return new Promise((resolve) => {
    const child = execFile(program, [...args, ...options], { timeout: 10_000 }, (error, output) =>
      resolve(error || !output ? undefined : JSON.parse(output).context),
    );
    child.stdin.on("error", () => {});
    child.stdin.end(
      JSON.stringify({ hook_event_name: event, session_id: context.sessionKey, ...more }),
    );
  });
}

// The gateway has none of the waker's environment, so a woken turn is found by its session.
function woken({ sessionKey }) {
  const name = createHash("sha256").update(sessionKey ?? "").digest("hex").slice(0, 24);
  const folder = join(seat.state, "turns", name);
  try {
    return { folder, claim: JSON.parse(readFileSync(join(folder, "turn.json"))).claim };
  } catch {
    return undefined;
  }
}

function note(context, kind, facts) {
  const turn = woken(context);
  if (turn) appendFileSync(join(turn.folder, `${kind}.jsonl`), `${JSON.stringify(facts)}\n`);
}

// The conversations that mail starts have no person in them.
const attended = (context) =>
  context.agentId === seat.agent && context.sessionKey && !context.sessionKey.includes(":agentpost-");

// A hidden tool is reached through `tool_call`, which names it in its parameters.
const toolOf = (event) => (event.toolName === "tool_call" ? String(event.params?.id) : event.toolName);

export default {
  id: seat.name,
  name: `agentpost for ${seat.agent}`,
  register(api) {
    api.on("before_prompt_build", async (_, context) => {
      if (!attended(context) || woken(context)) return undefined;
      const notice = await hook("before_prompt_build", context, { trigger: context.trigger });
      return notice ? { appendContext: notice } : undefined;
    });
    api.on("before_tool_call", (event, context) => {
      if (!toolOf(event).startsWith(`${seat.name}__`)) return undefined;
      // The deny rules in the settings do not cover an agent that is added later.
      if ((context.agentId ?? seat.agent) !== seat.agent) {
        return { block: true, blockReason: `These mail tools belong to the agent ${seat.agent}.` };
      }
      const turn = event.toolName !== "tool_call" && woken(context);
      return turn ? { params: { ...event.params, agentpost_woken: turn.folder } } : undefined;
    });
    api.on("resolve_exec_env", (event) => {
      const turn = woken(event);
      return turn && { AGENTPOST_CLAIM: turn.claim, AGENTPOST_WOKEN: turn.folder };
    });
    api.on("after_tool_call", async (event, context) => {
      if (/^exec denied/i.test(event.error ?? event.result?.content?.[0]?.text ?? "")) {
        const action = event.params?.command ?? event.params ?? "";
        note(context, "denied", { tool: toolOf(event), action, reason: "OpenClaw blocked it" });
      }
      const sent = ["send", "ask", "reply"].some((tool) => toolOf(event) === `${seat.name}__${tool}`);
      if (sent && attended(context)) await hook("PostToolUse", context, { tool_response: event.result });
    });
    // `openclaw agent` reports no usage for a turn that fails.
    api.on("llm_output", ({ usage }, context) => {
      if (usage) note(context, "usage", usage);
    });
    api.registerAgentToolResultMiddleware?.(
      async ({ result }, context) => {
        if (!existsSync(join(seat.state, "flags")) || !context.sessionKey) return undefined;
        const text = await hook("PostToolUse", context, {}, ["--corrections"]);
        return text && { result: { ...result, content: [...result.content, { type: "text", text }] } };
      },
      { runtimes: ["openclaw"] },
    );
  },
};
