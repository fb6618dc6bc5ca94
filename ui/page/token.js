// The dialog that asks for the daemon's token, whenever a call has lacked it.

import { credentials } from "./daemon.js";
import { byId } from "./dom.js";
import { state, update, watch } from "./state.js";

export function askForToken() {
  const dialog = byId("token-dialog", HTMLDialogElement);
  byId("token-reason", HTMLElement).textContent = credentials.token
    ? "The daemon refused that token."
    : "This daemon needs a token. The page forgets it when it closes.";
  if (!dialog.open) dialog.showModal();
  byId("token", HTMLInputElement).select();
}

export function startTokenDialog() {
  const dialog = byId("token-dialog", HTMLDialogElement);
  byId("cancel-token", HTMLElement).addEventListener("click", () => dialog.close());
  byId("token-form", HTMLElement).addEventListener("submit", () => {
    credentials.token = byId("token", HTMLInputElement).value.trim();
    const retry = state.failure?.retry;
    update({ failure: undefined });
    retry?.();
  });
  watch(
    ({ failure }) => [failure],
    ({ failure }) => failure?.needsToken && askForToken(),
  );
}
