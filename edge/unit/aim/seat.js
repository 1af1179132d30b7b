// Drawing and saving the seat region: left, top, right and bottom, as shares of the picture.
"use strict";

const [SMALLEST, TYPING_MS, WHOLE] = [0.05, 600, [0, 0, 1, 1]];
const [canvas, draw, whole, undo, save, outcome] = "#seat #draw #whole #undo #save #outcome".split(" ").map(find);
const edges = [...document.querySelectorAll("#edges input")];
let unit = { seat: WHOLE, saved_seat: WHOLE, can_save: false };
let [draft, corner, typing, waiting] = [null, null, null, 0];
let requests = Promise.resolve();

const same = (one, other) => String(one) === String(other);
const usable = ([left, top, right, bottom]) => Math.min(right - left, bottom - top) >= SMALLEST;
// Rounded, so that the settings file stays readable.
const share = (value) => Math.round(1000 * Math.min(Math.max(value, 0), 1)) / 1000;
const unsaved = () => draft ?? (same(unit.seat, unit.saved_seat) ? null : unit.seat);
const outline = ([left, top, right, bottom]) => `M${left} ${top}H${right}V${bottom}H${left}z`;

function showSeat(evenWhileTyping = false) {
  const region = unsaved() ?? unit.saved_seat;
  find("#seat .saved").setAttribute("d", same(unit.saved_seat, WHOLE) ? "" : outline(unit.saved_seat));
  find("#seat .draft").setAttribute("d", unsaved() ? outline(region) : "");
  find("#seat .outside").setAttribute("d", outline(WHOLE) + outline(region));
  if (evenWhileTyping || !edges.includes(document.activeElement)) {
    edges.forEach((input, n) => (input.value = Math.round(1000 * region[n]) / 10));
  }
  // A button that was really disabled would lose the keyboard's focus.
  undo.ariaDisabled = !unsaved() && !canvas.classList.contains("drawing");
  save.ariaDisabled = !(unsaved() && unit.can_save);
}

function say(text, mood = "") {
  Object.assign(outcome, { textContent: text, className: mood });
  showSeat();
}

// The monitor looks for faces only inside its region, so it must use a new one to judge it.
function propose(region, remedy = "") {
  draft = region && usable(region) ? region : null;
  if (draft) send("trial", draft, "unsaved");
  else say(`That region is too small. ${remedy}`, "failed");
}

// Only while drawing does the picture take touches; otherwise it scrolls like the rest.
function setDrawing(drawing) {
  canvas.classList.toggle("drawing", drawing);
  draw.ariaPressed = drawing;
  corner = null;
}

function pointOf(event) {
  const { left, top, width, height } = canvas.getBoundingClientRect();
  return [share((event.clientX - left) / width), share((event.clientY - top) / height)];
}

// Only the address "seat" writes the file. Requests go one by one, so that the last one wins.
function send(address, region, mood, words) {
  clearTimeout(typing);
  waiting += 1;
  requests = requests.then(async () => {
    const request = { method: "PUT", body: JSON.stringify(region), signal: AbortSignal.timeout(PATIENCE_MS) };
    const response = await fetch(`${address}${location.search}`, request).catch(() => null);
    const text = (await response?.text().catch(() => null)) ?? "The unit did not answer.";
    waiting -= 1;
    if (!response?.ok) return say(/^Not /.test(text) ? text : `Not saved. ${text}`, "failed");
    unit = { ...unit, seat: region, saved_seat: address === "seat" ? region : unit.saved_seat };
    if (draft === region) draft = null;
    say(words ?? text, mood);
  });
}

const typed = () => edges.map((edge) => share(edge.valueAsNumber / 100));
const proposeTyped = () => propose(typed(), "Right must be more than left, and bottom more than top.");
draw.onclick = () => {
  setDrawing(true);
  say("Drag across the large picture.");
  canvas.scrollIntoView({ block: "nearest" });
};
whole.onclick = () => (setDrawing(false), propose(WHOLE));
undo.onclick = () => {
  setDrawing(false);
  clearTimeout(typing);
  [draft, unit] = [null, { ...unit, seat: unit.saved_seat }];
  showSeat(true);
  send("trial", unit.saved_seat, "", "The saved region is in use.");
};
save.onclick = () => save.ariaDisabled === "false" && send("seat", unsaved(), "");
addEventListener("keydown", ({ key }) => key === "Escape" && undo.onclick());
for (const input of edges) {
  input.oninput = () => {
    clearTimeout(typing);
    [draft, typing] = [usable(typed()) ? typed() : null, setTimeout(proposeTyped, TYPING_MS)];
    showSeat();
  };
  input.onkeydown = ({ key }) => {
    if (key !== "Enter") return;
    proposeTyped();
    if (draft && unit.can_save) send("seat", draft, "");
  };
}
canvas.onpointerdown = (event) => {
  corner = pointOf(event);
  canvas.setPointerCapture(event.pointerId);
};
canvas.onpointermove = (event) => {
  if (!corner) return;
  const [[x0, y0], [x1, y1]] = [corner, pointOf(event)];
  draft = [Math.min(x0, x1), Math.min(y0, y1), Math.max(x0, x1), Math.max(y0, y1)];
  showSeat();
};
canvas.onpointerup = canvas.onpointercancel = () => {
  if (!corner) return;
  setDrawing(!(draft && usable(draft)));
  propose(draft, "Drag across the large picture.");
};

// After a reload or a restart, the words must still match what is in use.
function followSeat(update) {
  if (waiting) return;
  unit = update;
  if (unsaved() && !outcome.textContent) say("This region is in use, but not saved.", "unsaved");
  else if (!unsaved() && outcome.className === "unsaved") say("");
  else showSeat();
}
