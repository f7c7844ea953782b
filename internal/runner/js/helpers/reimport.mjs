// Node loads an ES module once for each URL. A test file is imported with a query that names the trial, and
// this hook passes that on to the project's other files.

/** @type {import("node:module").ResolveHook} */
export async function resolve(specifier, context, next) {
  const found = await next(specifier, context);
  const round = /[?&](cerebrum=\d+)/.exec(context.parentURL ?? "")?.[1];
  if (!round || !found.url.startsWith("file:") || found.url.includes("/node_modules/") || found.url.includes(round)) return found;
  return { ...found, url: `${found.url}${found.url.includes("?") ? "&" : "?"}${round}` };
}
