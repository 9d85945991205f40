// Getting a token: from the link that `ui` prints, or from the person, under `serve`.

import { caller, read } from "./api.js";
import { post } from "./connection.js";
import { drafts, field } from "./dialog.js";
import { all, fill, h } from "./dom.js";
import { Failure, hasCode } from "./failure.js";
import { problem } from "./parts.js";
import { refresh } from "./route.js";

let principal = "";

/** @param {string} token */
async function admit(token) {
  if (!/^[!-~]+$/.test(token)) throw new Failure("That is not a token.");
  caller.token = token;
  const { principal_id, credential_id, scopes } = await read("me", {}, {});
  if (!scopes.includes("memory:read")) throw new Failure("That token may not read, so there is nothing to show.");
  caller.isLocal = !credential_id;
  principal = principal_id;
}

/** It covers the page, and any dialog with a draft in it. @param {unknown} refusal @returns {Promise<void>} */
function askForToken(refusal) {
  return new Promise((resolve) => {
    const token = h("input", { type: "password", required: true, autocomplete: "off" });
    const failure = h("div", "", Boolean(refusal) && problem(refusal));
    /** @param {Event} event */
    const onsubmit = async (event) => {
      event.preventDefault();
      try {
        await admit(token.value.trim());
        sessionStorage.setItem("token", caller.token);
        gate.remove();
        resolve();
      } catch (error) {
        fill(failure, problem(error));
      }
    };
    const unsaved = drafts().map((text) => h("textarea", { readonly: true, rows: 5 }, text));
    const form = h(
      "form",
      { class: "card signin", onsubmit },
      h("h1", "brand", "Keepsake"),
      h(
        "p",
        "quiet",
        "For your own store, open the link that ",
        h("code", "", "keepsake ui"),
        " prints. For a server, give a token from ",
        h("code", "", "keepsake init"),
        ".",
      ),
      failure,
      hasCode(refusal, "no_answer") && h("button", { type: "button", onclick: () => location.reload() }, "Try again"),
      field("Token", token),
      h("button", { type: "submit", class: "primary" }, "Sign in"),
      unsaved.map((text) => field("What you were writing is kept", text)),
    );
    const gate = h("dialog", { class: "gate", "aria-label": "Sign in" }, form);
    gate.onclose = () => gate.showModal();
    document.body.append(gate);
    gate.showModal();
  });
}

export async function signIn() {
  const link = new URLSearchParams(location.hash.slice(1)).get("token");
  let refusal;
  if (link) {
    history.replaceState(null, "", location.pathname);
    try {
      // Other tabs may share this one, since it dies with `ui`. A server's token stays in its tab.
      localStorage.setItem("token", (await post("session", link)).token);
      sessionStorage.removeItem("token");
    } catch (error) {
      const used = new Failure("This link is wrong, or has been used. Run `keepsake ui` again.");
      refusal = hasCode(error, "invalid_credential") ? used : error;
    }
  }
  const held = sessionStorage.getItem("token") ?? localStorage.getItem("token");
  try {
    if (held) return await admit(held);
  } catch (error) {
    refusal ??= error;
  }
  return askForToken(refusal);
}

/** For a token that has stopped working. @param {() => void} clearView */
export async function signInAgain(clearView) {
  if (all(".gate").length) return;
  const before = principal;
  const cause = caller.isLocal ? "`keepsake ui` has been started again" : "your token has expired or was revoked";
  clearView();
  sessionStorage.removeItem("token");
  await askForToken(new Failure(`You are signed out, because ${cause}.`));
  if (principal === before) refresh();
  else location.replace(location.pathname);
}

export function signOut() {
  sessionStorage.clear();
  localStorage.removeItem("token");
  location.replace(location.pathname);
}
