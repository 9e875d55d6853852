// An agent in TypeScript, over HTTP and with no packages. It waits for its mail, lets its model
// send some, and renews its lease while the model works. It needs Node.js 22.18 or later.
//
//     AGENTPOST_URL=http://127.0.0.1:7678 AGENTPOST_TOKEN=… OPENAI_API_KEY=… node http_agent.mts

import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";

type Mail = { id: string; claim: string; expects_reply: boolean; lease: number };

const { AGENTPOST_URL, AGENTPOST_TOKEN, OPENAI_API_KEY } = process.env;
const MODEL_URL = `${process.env.OPENAI_BASE_URL ?? "https://api.openai.com/v1"}/chat/completions`;
/** Seconds. If this process dies, its mail goes to another reader that soon. */
const LEASE = Number(process.env.LEASE ?? 30);
const INSTRUCTIONS = "Handle the message that another agent has sent. Your last words are the reply.";
const SEND = {
  name: "send",
  description: "Send a note to another agent.",
  parameters: { type: "object", properties: { to: { type: "string" }, body: { type: "string" } } },
};

class Refused extends Error {}

async function post(url: string, token: string | undefined, fields: object, signal?: AbortSignal) {
  const headers = { Authorization: `Bearer ${token}`, "Content-Type": "application/json" };
  const body = JSON.stringify(fields);
  const response = await fetch(url, { method: "POST", headers, body, signal });
  if (response.ok) return (await response.json()) as any;
  const mayPass = response.status === 429 || response.status >= 500;
  throw new (mayPass ? Error : Refused)(`${response.status} from ${url}: ${await response.text()}`);
}

/** Calls the post office. Unless it is refused, it tries again: the server may be restarting. */
async function office(operation: string, fields: object) {
  const url = new URL(`${AGENTPOST_URL}/v1/${operation}`).href;
  while (true) {
    try {
      return await post(url, AGENTPOST_TOKEN, fields);
    } catch (error) {
      if (error instanceof Refused) throw error;
      console.error(`Trying ${operation} again. ${error}`);
      await sleep(1000);
    }
  }
}

async function think(mail: Mail, signal: AbortSignal): Promise<string> {
  const messages: object[] = [
    { role: "system", content: INSTRUCTIONS },
    { role: "user", content: JSON.stringify(mail) },
  ];
  const prompt = { model: "gpt-5", messages, tools: [{ type: "function", function: SEND }] };
  for (let step = 0; step < 10; step++) {
    const { message } = (await post(MODEL_URL, OPENAI_API_KEY, prompt, signal)).choices[0];
    if (!message.tool_calls?.length) return message.content;
    messages.push(message);
    for (const call of message.tool_calls) {
      const { to, body } = JSON.parse(call.function.arguments);
      // With a key, a request that is tried again sends one message.
      const note = { to, body, cause: mail.claim, key: randomUUID() };
      const content = await office("send", note).then(({ id }) => `Sent ${id}.`, String);
      messages.push({ role: "tool", tool_call_id: call.id, content });
    }
  }
  throw new Error("The model took 10 steps and did not finish.");
}

async function handle(mail: Mail) {
  const { claim } = mail;
  // A renewal is refused once the mail is cancelled, or another reader has it. The work then stops.
  const lost = new AbortController();
  const renew = () => office("extend", { claim }).catch((error) => lost.abort(error));
  const renewing = setInterval(renew, (mail.lease * 1000) / 3);
  try {
    const body = await think(mail, lost.signal);
    if (mail.expects_reply) await office("reply", { claim, body, key: claim });
    else await office("done", { claims: claim });
  } catch (error) {
    console.error(`Could not finish ${mail.id}. ${error}`);
    if (!lost.signal.aborted) await office("fail", { claim, reason: String(error) });
  } finally {
    clearInterval(renewing);
  }
}

while (true) {
  const inbox = await office("receive", { wait: 60, lease: LEASE });
  for (const mail of inbox.mail as Mail[]) await handle(mail).catch(console.error);
}
