export const byId = (id) => document.getElementById(id);

// Writing the same text again would make a screen reader repeat it, and end a selection.
export function setText(id, text) {
  if (byId(id).textContent !== text) byId(id).textContent = text;
}

export function setEnabled(id, isEnabled) {
  byId(id).disabled = !isEnabled;
}

export function setStale(id, isStale) {
  byId(id).classList.toggle("stale", isStale);
}
