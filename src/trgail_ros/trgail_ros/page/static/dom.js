const DOUBLE_CLICK_MILLISECONDS = 400;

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

// The second click of a double click does nothing.
export function once(action) {
  let clickedAt = -Infinity;
  return (event) => {
    const isRepeat = event.detail > 1 || event.timeStamp - clickedAt < DOUBLE_CLICK_MILLISECONDS;
    clickedAt = event.timeStamp;
    if (!isRepeat) action();
  };
}
