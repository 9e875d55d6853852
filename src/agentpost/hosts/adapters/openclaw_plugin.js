// OpenClaw has no command hooks, so this plugin passes its events on to agentpost's hook.
// `agentpost connect` puts `seat` above: the server's name, the agent's id and the hook command.
import { execFile } from "node:child_process";

function hook(event, context, more = {}) {
  const [program, ...args] = seat.hook;
  return new Promise((resolve) => {
    const child = execFile(program, args, { timeout: 10_000 }, (error, output) =>
      resolve(error || !output ? undefined : JSON.parse(output).context),
    );
    child.stdin.on("error", () => {});
    child.stdin.end(
      JSON.stringify({ hook_event_name: event, session_id: context.sessionKey, ...more }),
    );
  });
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
      const notice = attended(context) && (await hook("before_prompt_build", context));
      return notice ? { appendContext: notice } : undefined;
    });
    // The deny rules in the settings do not cover an agent that is added later.
    api.on("before_tool_call", (event, context) => {
      if (toolOf(event).startsWith(`${seat.name}__`) && (context.agentId ?? seat.agent) !== seat.agent) {
        return { block: true, blockReason: `These mail tools belong to the agent ${seat.agent}.` };
      }
    });
    api.on("after_tool_call", async (event, context) => {
      const sent = ["send", "ask", "reply"].some((tool) => toolOf(event) === `${seat.name}__${tool}`);
      if (sent && attended(context)) await hook("PostToolUse", context, { tool_response: event.result });
    });
  },
};
