// Shortens long texts, so that what tells each from the others stays in sight.

/** What a shortened part keeps at each of its ends. */
const KEPT = 3;

/**
 * Cuts each text into parts, wherever it parts from others that began as it did.
 * @param {string[]} texts They are distinct and sorted, and agree before `offset`.
 * @param {number} offset
 * @param {string[]} before The parts up to there.
 * @param {Map<string, string[]>} parts
 */
function split(texts, offset, before, parts) {
  const [first, last] = [texts[0], texts[texts.length - 1]];
  let end = offset;
  while (end < first.length && first[end] === last[end]) end++;
  const shared = [...before, first.slice(offset, end)];
  if (texts.length === 1) parts.set(first, shared);
  else
    for (const group of Map.groupBy(texts, (text) => text[end]).values())
      split(group, end, shared, parts);
}

/**
 * Takes the middle out of the longest parts, until they fit.
 * @param {string[]} parts
 * @param {number} width
 */
function join(parts, width) {
  let excess = parts.join("").length - width;
  const longestFirst = [...parts.keys()].sort((a, b) => parts[b].length - parts[a].length);
  for (const i of longestFirst) {
    const kept = Math.max(2 * KEPT, parts[i].length - excess - 1);
    if (excess <= 0 || kept >= parts[i].length) break;
    excess -= parts[i].length - kept - 1;
    parts[i] = `${parts[i].slice(0, kept - (kept >> 1))}…${parts[i].slice(-(kept >> 1))}`;
  }
  return parts.join("").toWellFormed();
}

/**
 * "observation/camera/left/image" beside ".../right/image" may become "obser…mera/left/image".
 * @param {string[]} texts
 * @param {number} width In characters. A text stays wider if it could not otherwise be told apart.
 * @returns {string[]}
 */
export function abridge(texts, width) {
  if (texts.every(({ length }) => length <= width)) return texts;
  /** @type {Map<string, string[]>} */
  const parts = new Map();
  split([...new Set(texts)].sort(), 0, [], parts);
  return texts.map((text) => join([...(parts.get(text) ?? [])], width));
}
