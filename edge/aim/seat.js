// Drawing and saving the seat region: left, top, right and bottom, as shares of the picture.
"use strict";

const seat = (() => {
  const SMALLEST = 0.05;
  const [canvas, draw, whole, save, outcome] = ["seat", "draw", "whole", "save", "outcome"].map(
    (id) => document.getElementById(id),
  );
  let inUse = [0, 0, 1, 1];
  let draft = null;
  let corner = null;

  function show() {
    const [left, top, right, bottom] = draft ?? inUse;
    const box = { x: left, y: top, width: right - left, height: bottom - top };
    for (const name in box) canvas.querySelector("rect").setAttribute(name, box[name]);
    const outside = `M0 0H1V1H0zM${left} ${top}H${right}V${bottom}H${left}z`;
    canvas.querySelector("path").setAttribute("d", outside);
    canvas.classList.toggle("whole", box.width === 1 && box.height === 1);
    save.disabled = !draft;
  }

  function say(text, failed = false) {
    outcome.textContent = text;
    outcome.classList.toggle("failed", failed);
  }

  // Only while drawing does the picture take touches; otherwise it scrolls like the rest.
  function setDrawing(drawing) {
    canvas.classList.toggle("drawing", drawing);
    draw.textContent = drawing ? "Cancel" : "Draw";
    corner = null;
  }

  function pointOf(event) {
    const { left, top, width, height } = canvas.getBoundingClientRect();
    const share = (value) => Math.round(1000 * Math.min(Math.max(value, 0), 1)) / 1000;
    return [share((event.clientX - left) / width), share((event.clientY - top) / height)];
  }

  draw.onclick = () => {
    const drawing = !canvas.classList.contains("drawing");
    setDrawing(drawing);
    draft = null;
    say(drawing ? "Drag across the large picture." : "");
    if (drawing) canvas.scrollIntoView({ block: "nearest" });
    show();
  };
  whole.onclick = () => {
    setDrawing(false);
    draft = [0, 0, 1, 1];
    say("Not saved yet.");
    show();
  };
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
    corner = null;
    if (draft && Math.min(draft[2] - draft[0], draft[3] - draft[1]) >= SMALLEST) {
      setDrawing(false);
      say("Not saved yet.");
    } else {
      draft = null;
      say("That is too small. Drag across the large picture.");
    }
    show();
  };
  save.onclick = async () => {
    const region = draft;
    try {
      const body = JSON.stringify(region);
      const response = await fetch(`seat${location.search}`, { method: "PUT", body });
      say(await response.text(), !response.ok);
      if (response.ok) [inUse, draft] = [region, null];
    } catch {
      say("Not saved: the unit did not answer.", true);
    }
    show();
  };

  return {
    follow(region) {
      inUse = region;
      show();
    },
  };
})();
