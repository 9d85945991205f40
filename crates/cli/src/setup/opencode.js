// Keepsake's plugin for OpenCode, which has no command hooks. `keepsake setup opencode` writes this file.
// It tells `keepsake hook` what happens, in Claude Code's words, and shows the model the answers.

import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";

const COMMAND = ["keepsake", "hook", "opencode"];
const LIMIT_MS = 3000;

/**
 * As much of OpenCode's types as is used here.
 * @typedef {{id: string, sessionID: string, role: string, summary?: unknown, finish?: string, error?: unknown}} Info
 * @typedef {object} Part
 * @property {string} id
 * @property {string} sessionID
 * @property {string} messageID
 * @property {string} type
 * @property {string} [text]
 * @property {boolean} [synthetic] Not the user's words, and not displayed.
 * @property {boolean} [ignored] Not sent to a model.
 * @property {{keepsake?: "brief" | "recall"}} [metadata]
 * @typedef {{info: Info, parts: Part[]}} Message
 * @typedef {{type: "session.created", properties: {info: {id: string, parentID?: string}}}
 *   | {type: "session.compacted" | "session.idle", properties: {sessionID: string}}
 *   | {type: "message.updated", properties: {info: Info}}
 *   | {type: "message.part.updated", properties: {part: Part}}} Event
 * @typedef {{session: {get(request: {path: {id: string}}): Promise<{data?: {parentID?: string}}>}}} Client
 */

/**
 * What this process knows of a session.
 * @typedef {object} Session
 * @property {string} id
 * @property {string} [parentID] Only a subagent's has one.
 * @property {boolean} [isNew] It was created in this process.
 * @property {boolean} [isCompacting]
 * @property {string} [brief] The answer to its start.
 * @property {Promise<string>} [briefAfterCompaction]
 * @property {string} [command] The slash command that the next prompt is the expansion of.
 * @property {{id: string, texts: Map<string, string>}} [reply] The agent's latest message in this turn.
 */

/**
 * Runs the hook. Resolves to the context in its answer, or to nothing if anything goes wrong.
 * @param {object} event
 * @returns {Promise<string>}
 */
async function runHook(event) {
  let timer;
  try {
    const output = await new Promise((resolve, reject) => {
      const [program = "", ...words] = COMMAND;
      const child = spawn(program, words, { stdio: ["pipe", "pipe", "ignore"], windowsHide: true });
      timer = setTimeout(() => {
        child.kill("SIGKILL");
        reject();
      }, LIMIT_MS);
      let text = "";
      child.on("error", reject).on("close", () => resolve(text));
      child.stdout.setEncoding("utf8").on("data", (chunk) => {
        text += chunk;
      });
      child.stdin.on("error", () => {}).end(JSON.stringify(event));
    });
    const context = JSON.parse(output).hookSpecificOutput.additionalContext;
    return typeof context === "string" ? context : "";
  } catch {
    return "";
  } finally {
    clearTimeout(timer);
  }
}

/**
 * OpenCode fails the user's turn when a callback throws.
 * @template {unknown[]} Arguments
 * @param {(...values: Arguments) => unknown} callback
 * @returns {(...values: Arguments) => Promise<void>}
 */
function harmless(callback) {
  return async (...values) => {
    try {
      await callback(...values);
    } catch {}
  };
}

/** @param {Part[]} parts */
function ownWords(parts) {
  const typed = parts.filter((part) => part.type === "text" && !part.synthetic && !part.ignored);
  const text = typed.map((part) => part.text).join("\n");
  // `opencode run` puts quotes around an argument that has spaces.
  return text.replace(/^"((?:\\"|[^"])*)"(?=\n|$)/, (_, inner) => inner.replaceAll('\\"', '"')).trim();
}

/**
 * A part to save with a message. It is saved as ignored, which keeps it out of titles and summaries.
 * @param {Info} message
 * @param {"brief" | "recall"} kind
 * @param {string} text
 * @returns {Part}
 */
function hiddenPart(message, kind, text) {
  return {
    id: `prt_keepsake${randomUUID().replaceAll("-", "")}`,
    sessionID: message.sessionID,
    messageID: message.id,
    type: "text",
    text,
    synthetic: true,
    ignored: true,
    metadata: { keepsake: kind },
  };
}

/** @param {{client: Client, directory: string}} plugin */
export const Keepsake = async ({ client, directory }) => {
  /** @type {Map<string, Session>} */
  const sessions = new Map();
  let lastHook = Promise.resolve("");

  /** @param {string} id */
  function sessionOf(id) {
    const session = sessions.get(id) ?? { id };
    sessions.set(id, session);
    return session;
  }

  /**
   * Hooks run one at a time, so that a reply is not overtaken by the next prompt.
   * @param {string} name
   * @param {string} id
   * @param {object} fields
   */
  function tell(name, id, fields) {
    lastHook = lastHook.then(() => runHook({ hook_event_name: name, session_id: id, cwd: directory, ...fields }));
    return lastHook;
  }

  /**
   * @param {Session} session
   * @param {"startup" | "resume" | "compact"} source
   */
  function askForBrief({ id, parentID }, source) {
    return parentID ? tell("SubagentStart", parentID, { agent_id: id }) : tell("SessionStart", id, { source });
  }

  /**
   * Saves the answers with the prompt, so that they are still there when the session is resumed.
   * @param {unknown} _
   * @param {{message: Info, parts: Part[]}} output
   */
  async function onPrompt(_, { message, parts }) {
    const session = sessionOf(message.sessionID);
    const prompt = session.command ?? ownWords(parts);
    session.command = undefined;
    if (session.brief === undefined) {
      if (!session.isNew) session.parentID = (await client.session.get({ path: { id: session.id } })).data?.parentID;
      session.brief = await askForBrief(session, session.isNew ? "startup" : "resume");
      if (session.brief) parts.push(hiddenPart(message, "brief", session.brief));
    }
    if (session.parentID || !prompt) return;
    const recalled = await tell("UserPromptSubmit", session.id, { prompt });
    if (recalled) parts.push(hiddenPart(message, "recall", recalled));
  }

  /**
   * The one brief that the model should have, however many a fork or a compaction has left in the history.
   * @param {Session} session
   * @param {Message[]} messages
   */
  function currentBrief(session, messages) {
    if (messages.some(({ info }) => info.summary === true && info.finish && !info.error)) {
      // A plugin cannot save a part in mid-turn, so each process asks for this one anew.
      session.briefAfterCompaction ??= askForBrief(session, "compact");
      return session.briefAfterCompaction;
    }
    const saved = messages.flatMap(({ parts }) => parts).findLast((part) => part.metadata?.keepsake === "brief");
    // Undoing the first prompt deletes the saved one.
    return saved?.text ?? session.brief;
  }

  /**
   * Shows the agent what was saved. Messages are replaced, not changed: the request for a title shares them.
   * @param {unknown} _
   * @param {{messages: Message[]}} output
   */
  async function onRequest(_, { messages }) {
    const session = messages[0] && sessionOf(messages[0].info.sessionID);
    if (!session || session.isCompacting) return;
    const brief = await currentBrief(session, messages);
    for (const [index, { info, parts }] of messages.entries()) {
      const shown = parts.map((part) => (part.metadata?.keepsake === "recall" ? { ...part, ignored: false } : part));
      if (index === 0 && brief) shown.unshift({ ...hiddenPart(info, "brief", brief), ignored: false });
      messages[index] = { info, parts: shown };
    }
  }

  /** @param {Session} session */
  function onCompacted(session) {
    session.isCompacting = false;
    // The hook takes the same brief twice within seconds for a second delivery, and answers nothing.
    const earlier = session.briefAfterCompaction ?? "";
    session.briefAfterCompaction = askForBrief(session, "compact").then((brief) => brief || earlier);
  }

  /** @param {Session} session */
  function onIdle(session) {
    const { reply } = session;
    session.reply = undefined;
    session.isCompacting = false;
    if (!reply || session.parentID) return;
    tell("Stop", session.id, { last_assistant_message: [...reply.texts.values()].join("\n").trim() });
  }

  /**
   * The reply is gathered as it comes: by the end of `opencode run` it is too late to ask for it.
   * @param {{event: Event}} input
   */
  function onEvent({ event: { type, properties } }) {
    if (type === "session.created") {
      Object.assign(sessionOf(properties.info.id), { isNew: true, parentID: properties.info.parentID });
    } else if (type === "message.updated") {
      const { id, sessionID, role, summary, finish, error } = properties.info;
      const session = sessionOf(sessionID);
      const hasBegun = role === "assistant" && !summary && !finish && !error;
      if (hasBegun && session.reply?.id !== id) session.reply = { id, texts: new Map() };
    } else if (type === "message.part.updated") {
      const { part } = properties;
      const { reply } = sessionOf(part.sessionID);
      if (part.type === "text" && part.messageID === reply?.id) reply.texts.set(part.id, part.text ?? "");
    } else if (type === "session.compacted") {
      onCompacted(sessionOf(properties.sessionID));
    } else if (type === "session.idle") {
      onIdle(sessionOf(properties.sessionID));
    }
  }

  /** @param {{sessionID: string, command: string, arguments: string}} input */
  function onCommand(input) {
    sessionOf(input.sessionID).command = `/${input.command} ${input.arguments}`.trim();
  }

  /** @param {{sessionID: string}} input */
  function onCompacting({ sessionID }) {
    sessionOf(sessionID).isCompacting = true;
  }

  return {
    event: harmless(onEvent),
    "command.execute.before": harmless(onCommand),
    "chat.message": harmless(onPrompt),
    "experimental.chat.messages.transform": harmless(onRequest),
    "experimental.session.compacting": harmless(onCompacting),
    // OpenCode does not wait for `event`, but it waits for this before it exits.
    dispose: () => lastHook,
  };
};
