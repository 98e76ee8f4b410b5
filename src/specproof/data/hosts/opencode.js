// Written by `specproof install`. It hands opencode's events to `specproof hook`, and does nothing without it.
import { execFile } from "node:child_process";

export const Specproof = async ({ client, directory }) => {
  const greeted = new Set();

  const hook = (event, session, payload) =>
    new Promise((resolve) => {
      const child = execFile("specproof", ["hook", "opencode", event], { timeout: 30000 }, (_, output) => {
        try {
          resolve(JSON.parse(output));
        } catch {
          resolve({});
        }
      });
      child.stdin?.on("error", () => {});
      child.stdin?.end(JSON.stringify({ cwd: directory, session_id: session, ...payload }));
    });

  const isSubagent = async (id) => Boolean((await client.session.get({ path: { id } })).data?.parentID);
  const call = (input, args) => ({ tool_name: input.tool, tool_input: args, tool_use_id: input.callID });

  return {
    "chat.message": async ({ sessionID }, { message, parts }) => {
      if (await isSubagent(sessionID)) return;
      const prompt = parts.map((part) => (part.type === "text" && !part.synthetic ? part.text : "")).join("");
      const replies = [await hook("prompt", sessionID, { prompt })];
      if (!greeted.has(sessionID)) replies.push(await hook("session-start", sessionID, {}));
      greeted.add(sessionID);
      const text = replies.flatMap((reply) => reply.context ?? []).join("\n\n");
      const id = `prt_${message.id.slice(4)}specproof`;
      if (text && !parts.some((part) => part.id === id)) {
        parts.push({ id, sessionID, messageID: message.id, type: "text", text, synthetic: true });
      }
    },
    "tool.execute.before": async (input, { args }) => {
      const { deny } = await hook("pre-tool", input.sessionID, call(input, args));
      if (deny) throw new Error(deny);
    },
    "tool.execute.after": async (input, output) => {
      if (input.tool !== "task") return;
      const { context } = await hook("post-tool", input.sessionID, call(input, input.args));
      if (context) output.output += `\n\n${context}`;
    },
    event: async ({ event }) => {
      const id = event.properties?.sessionID;
      if (event.type !== "session.idle" || (await isSubagent(id))) return;
      const { go_on: text } = await hook("stop", id, {});
      if (text) await client.session.promptAsync({ path: { id }, body: { parts: [{ type: "text", text, synthetic: true }] } });
    },
  };
};
