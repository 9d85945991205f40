// The fragment, `#view?name=value`, holds all that is needed to draw the page again.

/** @type {Readonly<Place>} */
export const NOWHERE = { id: null, name: "", may_write: false, folder: null, root: null };

/** The space that is shown. @type {Place} */
export const place = { ...NOWHERE };

export function route() {
  const [view, ...query] = location.hash.slice(1).split("?");
  return { view: view || "overview", params: new URLSearchParams(query.join("?")) };
}

/**
 * It names its space, so that it means the same in a console that was started in another project.
 * @param {string} view
 * @param {Record<string, string | number | undefined>} params
 */
export function href(view, params = {}) {
  const given = Object.entries({ space: place.id, ...params }).filter(([, value]) => (value ?? "") !== "");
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
