// The served page: chooses files, sends them to the daemon, and shows what comes of it.

/** @import {Question} from "./daemon.js" */
import { Daemon, Refusal } from "./daemon.js";
import { button, byId, fill, html } from "./dom.js";
import { acceptDrops } from "./drop.js";
import { notice } from "./notice.js";
import { refusalView } from "./refusal-view.js";
import { reportView } from "./report-view.js";
import { snippet } from "./snippet.js";
import { counted, sizeText, visibleText } from "./text.js";
import { tokenDialog } from "./token.js";

const daemon = new Daemon();
/** @type {Partial<Question>} */
let asked = {};
let upload = new AbortController();

const main = byId("main", HTMLElement);
const specs = byId("spec", HTMLSelectElement);
const fileInput = byId("file", HTMLInputElement);
const baselineInput = byId("baseline", HTMLInputElement);
const askToken = tokenDialog(async (token) => {
  daemon.token = token;
  if (await listSpecs()) await ask({});
});

function welcome() {
  return notice(
    "welcome",
    "Drop a TFRecord file here",
    "See its keys, their values, its first records and what is wrong with it.",
    button("primary", "Choose a file", () => fileInput.click()),
    html("p", "muted", "In any compression, or ArrayRecord. It goes to this daemon, which keeps nothing."),
  );
}

function oneAtATime() {
  return notice(
    "failure",
    "Drop one file at a time",
    snippet(
      "The command line makes this page from a folder, or from many files",
      "exampled inspect --html report.html FOLDER",
    ),
  );
}

/**
 * Asks for the token, if that is what a call lacked.
 * @param {unknown} error
 */
function askTokenAfter(error) {
  if (!(error instanceof Refusal) || error.status !== 401) return;
  askToken(daemon.token ? "The daemon refused that token." : "This daemon needs a token.");
}

/** @returns {Promise<boolean>} Whether the daemon answered. */
async function listSpecs() {
  try {
    const names = await daemon.specNames();
    const options = names.map((name) => new Option(name, name, false, name === asked.spec));
    fill(specs, new Option("no spec", ""), options);
    byId("spec-choice", HTMLElement).hidden = names.length === 0;
    return true;
  } catch (error) {
    askTokenAfter(error);
    return false;
  }
}

/** @param {Question} question */
async function send(question) {
  const { signal } = upload;
  const name = visibleText(question.file.name);
  const bar = html("progress", { "aria-label": "Upload" });
  const stage = html("p", "muted", "Sending…");
  const cancel = button("", "Cancel", () => ask({ file: undefined, baseline: undefined }));
  fill(main, notice("busy", name, bar, stage, cancel));

  /** @param {number} sent @param {number} total */
  function showProgress(sent, total) {
    const isSent = sent >= total;
    stage.textContent = isSent ? "Reading…" : `Sent ${sizeText(sent)} of ${sizeText(total)}`;
    if (isSent) bar.removeAttribute("value");
    else bar.value = sent / total;
  }
  try {
    const report = await daemon.report(question, showProgress, signal);
    fill(main, reportView(report));
    const status = `${name} has ${counted(report.inspection.records, "record")}.`;
    byId("status", HTMLElement).textContent = status;
  } catch (error) {
    if (signal.aborted) return;
    const retry = () => ask({});
    fill(main, refusalView(error, question, retry));
    askTokenAfter(error);
  }
}

/** @param {Partial<Question>} changes */
async function ask(changes) {
  asked = { ...asked, ...changes };
  upload.abort();
  upload = new AbortController();
  const { file, baseline } = asked;
  byId("choose-baseline", HTMLElement).hidden = !file || !!baseline;
  byId("drop-baseline", HTMLElement).hidden = !baseline;
  document.title = "exampled";
  if (file) await send({ ...asked, file });
  else fill(main, welcome());
}

/**
 * @param {HTMLInputElement} input
 * @param {"file" | "baseline"} role
 */
function watchInput(input, role) {
  input.addEventListener("change", () => {
    const file = input.files?.[0];
    input.value = ""; // The same file may be chosen again, once it has changed.
    if (file) ask({ [role]: file });
  });
}

export function startServedPage() {
  const actions = {
    "choose-file": () => fileInput.click(),
    "choose-baseline": () => baselineInput.click(),
    "drop-baseline": () => ask({ baseline: undefined }),
    "ask-token": () => askToken("It is sent with each call, and forgotten when this page closes."),
  };
  for (const [id, act] of Object.entries(actions)) {
    byId(id, HTMLElement).addEventListener("click", act);
  }
  watchInput(fileInput, "file");
  watchInput(baselineInput, "baseline");
  specs.addEventListener("change", () => ask({ spec: specs.value || undefined }));
  acceptDrops(
    () => !!asked.file,
    (file, isBaseline) => ask(isBaseline ? { baseline: file } : { file }),
    () => {
      upload.abort();
      fill(main, oneAtATime());
    },
  );
  byId("controls", HTMLElement).hidden = false;
  ask({});
  listSpecs();
}
