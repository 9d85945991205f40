// The fragment, `#view?name=value`, holds all that is needed to draw the page again.

export function route() {
  const [view, ...query] = location.hash.slice(1).split("?");
  return { view: view || "ask", params: new URLSearchParams(query.join("?")) };
}

/** The chosen space's id. With none, the server uses the project's or the token's own. */
export function chosenSpace() {
  return route().params.get("space") ?? undefined;
}

/** @param {string} view @param {Record<string, string | number | undefined>} params */
export function href(view, params = {}) {
  const given = Object.entries({ space: chosenSpace(), ...params }).filter(([, value]) => (value ?? "") !== "");
  const query = String(new URLSearchParams(given.map(([name, value]) => [name, String(value)])));
  return query ? `#${view}?${query}` : `#${view}`;
}

/** Reads the view again, and keeps the reader's place. */
export function refresh() {
  dispatchEvent(new Event("refresh"));
}

/** @param {string} address From `href`. */
export function go(address) {
  if (address === location.hash) refresh();
  else location.hash = address;
}
