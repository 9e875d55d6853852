// The plugin's side of the turns that `agentpost run` wakes. plugin_files.py describes their files.
import { createHash } from "node:crypto";
import { appendFileSync, existsSync, readFileSync, readdirSync, renameSync } from "node:fs";
import { join } from "node:path";

export class WokenTurns {
  constructor(state) {
    this.state = state;
  }

  // The woken turn that is under way in this conversation, if there is one.
  turnOf({ sessionKey }) {
    const name = createHash("sha256").update(sessionKey ?? "").digest("hex").slice(0, 24);
    try {
      const turn = JSON.parse(readFileSync(join(this.state, "turns", `${name}.json`)));
      return existsSync(turn.folder) ? turn : undefined;
    } catch {
      return undefined;
    }
  }

  // Passes on an event that the driver would not hear of otherwise.
  note(context, event) {
    const turn = this.turnOf(context);
    if (turn) appendFileSync(join(turn.folder, "events.jsonl"), `${JSON.stringify(event)}\n`);
  }

  takeCorrections(context) {
    const folder = this.turnOf(context)?.folder;
    const waiting = folder ? readdirSync(folder).filter((name) => name.endsWith(".correction")) : [];
    return waiting.sort().flatMap((name) => {
      try {
        renameSync(join(folder, name), join(folder, `${name}.taken`));
        return [readFileSync(join(folder, `${name}.taken`), "utf8")];
      } catch {
        return []; // The turn has ended meanwhile.
      }
    });
  }
}
