// Getting a token: from the link that `ui` prints, or from the person, under `serve`.

import { caller, Failure, post, read } from "./api.js";
import { field } from "./dialog.js";
import { fill, h } from "./dom.js";
import { problem } from "./parts.js";

/** @param {string} token */
async function admit(token) {
  if (!/^[!-~]+$/.test(token)) throw new Failure({ message: "that is not a token" });
  caller.token = token;
  const { credential_id, scopes } = await read("me", {}, null);
  Object.assign(caller, { isLocal: !credential_id, mayWrite: scopes.includes("memory:write") });
}

/** @param {unknown} refusal @returns {Promise<void>} */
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
        resolve();
      } catch (error) {
        fill(failure, problem(error));
      }
    };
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
      field("Token", token),
      h("button", { type: "submit", class: "primary" }, "Sign in"),
    );
    fill(document.body, form);
    token.focus();
  });
}

export async function signIn() {
  const link = new URLSearchParams(location.hash.slice(1)).get("token");
  let refusal;
  if (link) {
    history.replaceState(null, "", location.pathname);
    try {
      const { token, directory = "" } = await post("session", link);
      // Other tabs may share this one, since it dies with `ui`. A server's token stays in its tab.
      localStorage.setItem("token", token);
      localStorage.setItem("directory", directory);
      sessionStorage.removeItem("token");
    } catch (error) {
      refusal = error;
    }
  }
  const held = sessionStorage.getItem("token") ?? localStorage.getItem("token");
  try {
    if (held) return await admit(held);
  } catch (error) {
    refusal = error;
  }
  return askForToken(refusal);
}

export function signOut() {
  sessionStorage.clear();
  localStorage.removeItem("token");
  location.replace(location.pathname);
}
