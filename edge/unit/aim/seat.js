// Drawing, trying and saving the seat region: left, top, right and bottom, as shares of the picture.
"use strict";

const seat = (() => {
  const [SMALLEST, PATIENCE_MS, WHOLE] = [0.05, 5000, [0, 0, 1, 1]];
  const [canvas, draw, whole, undo, trial, save, outcome] = "seat draw whole undo try save outcome"
    .split(" ")
    .map((id) => document.getElementById(id));
  const edges = [...document.querySelectorAll("#edges input")];
  let unit = { seat: WHOLE, saved_seat: WHOLE, can_save: false };
  let draft = null;
  let corner = null;
  let onTrial = false;

  const same = (one, other) => String(one) === String(other);
  const usable = ([left, top, right, bottom]) => Math.min(right - left, bottom - top) >= SMALLEST;
  // Rounded, so that the settings file stays readable.
  const share = (value) => Math.round(1000 * Math.min(Math.max(value, 0), 1)) / 1000;
  const unsaved = () => draft ?? (same(unit.seat, unit.saved_seat) ? null : unit.seat);

  function outline(name, region) {
    const [left, top, right, bottom] = region ?? [0, 0, 0, 0];
    const box = { x: left, y: top, width: right - left, height: bottom - top };
    for (const side in box) canvas.querySelector(name).setAttribute(side, box[side]);
  }

  function show() {
    const region = unsaved() ?? unit.saved_seat;
    const [left, top, right, bottom] = region;
    outline(".saved", same(unit.saved_seat, WHOLE) ? null : unit.saved_seat);
    outline(".draft", unsaved());
    const outside = `M0 0H1V1H0zM${left} ${top}H${right}V${bottom}H${left}z`;
    canvas.querySelector("path").setAttribute("d", outside);
    if (!edges.includes(document.activeElement)) {
      edges.forEach((input, n) => (input.value = Math.round(1000 * region[n]) / 10));
    }
    trial.disabled = !draft;
    undo.disabled = !unsaved();
    save.disabled = !(unsaved() && unit.can_save);
  }

  function say(text, mood = "") {
    Object.assign(outcome, { textContent: text, className: mood });
    show();
  }

  function propose(region, remedy = "") {
    draft = region && usable(region) ? region : null;
    if (!draft) say(`That is too small. ${remedy}`, "failed");
    else say(`Not saved yet.${unit.can_save ? "" : " Saving needs --config FILE."}`, "unsaved");
  }

  // Only while drawing does the picture take touches; otherwise it scrolls like the rest.
  function setDrawing(drawing) {
    canvas.classList.toggle("drawing", drawing);
    draw.textContent = drawing ? "Cancel" : "Draw region";
    corner = null;
  }

  function pointOf(event) {
    const { left, top, width, height } = canvas.getBoundingClientRect();
    return [share((event.clientX - left) / width), share((event.clientY - top) / height)];
  }

  // Each button has its own address, so that only Save can ever write the file.
  async function send(address, region, mood, words) {
    try {
      const signal = AbortSignal.timeout(PATIENCE_MS);
      const request = { method: "PUT", body: JSON.stringify(region), signal };
      const response = await fetch(`${address}${location.search}`, request);
      const text = await response.text();
      if (!response.ok) return say(/^Not /.test(text) ? text : `Not saved. ${text}`, "failed");
      unit = { ...unit, seat: region, saved_seat: address === "seat" ? region : unit.saved_seat };
      draft = null;
      say(words ?? text, mood);
    } catch {
      say("Not saved: the unit did not answer.", "failed");
    }
  }

  draw.onclick = () => {
    const drawing = !canvas.classList.contains("drawing");
    setDrawing(drawing);
    draft = null;
    say(drawing ? "Drag across the large picture." : "");
    if (drawing) canvas.scrollIntoView({ block: "nearest" });
  };
  whole.onclick = () => (setDrawing(false), propose(WHOLE));
  undo.onclick = () => send("trial", unit.saved_seat, "", "Back to the saved region.");
  trial.onclick = () => send("trial", draft, "unsaved");
  save.onclick = () => send("seat", unsaved(), "");
  for (const input of edges) {
    input.oninput = () => {
      const region = edges.map((edge) => share(edge.valueAsNumber / 100));
      propose(region, "Right must be beyond left, and bottom below top.");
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
    show();
  };
  canvas.onpointerup = canvas.onpointercancel = () => {
    propose(draft, "Drag across the large picture.");
    setDrawing(!draft);
  };

  return {
    draft: () => (draft && usable(draft) ? draft : null),
    follow(update) {
      unit = update;
      const wasOnTrial = onTrial;
      onTrial = !same(unit.seat, unit.saved_seat);
      // After a reload or a restart, the words must still match what is in use.
      if (!draft && onTrial && !outcome.textContent) say("On trial, not saved.", "unsaved");
      else if (!draft && wasOnTrial && !onTrial && outcome.className === "unsaved") say("");
      else show();
    },
  };
})();
