// Asks for one update at a time and shows it. Text only ever goes in through textContent.
"use strict";

const [PATIENCE_MS, PLOT_S] = [5000, 10];
const KINDS = { camera: "Live camera", file: "Video file", sim: "Simulated" };
const MODES = { infrared: "Infrared", visible: "Ordinary light", none: "No face" };
const CAPTIONS = {
  bright: "With the inner ring on, the pupils should glow.",
  dark: "With the outer ring on, the pupils should be black.",
  difference: "In the difference, you should see almost nothing but the pupils.",
  plain: "This is what the camera sees.",
};

const find = (selector) => document.querySelector(selector);
const element = (tag, className, textContent) => Object.assign(document.createElement(tag), { className, textContent });
let chosen = "";

// Rebuilding what has not changed would make a screen reader repeat it.
function fill(parent, items, make) {
  const key = JSON.stringify(items);
  if (parent.dataset.shown !== key) parent.replaceChildren(...items.map(make));
  parent.dataset.shown = key;
}
const write = (selector, text) => fill(find(selector), text ? [text] : [], String);

function showPicture(holder, picture, update) {
  const [image, marks] = [holder.querySelector("img"), holder.querySelector(".marks")];
  image.hidden = !picture;
  marks.replaceChildren();
  if (!picture) return;
  image.src = `data:image/jpeg;base64,${picture}`;
  const [width, height] = update.size;
  const mark = (tag, attributes) => {
    const made = marks.appendChild(document.createElementNS("http://www.w3.org/2000/svg", tag));
    for (const name in attributes) made.setAttribute(name, attributes[name]);
  };
  const unit = update.eye_distance ?? height / 5;
  // (0, 0) is the centre of the first pixel.
  marks.setAttribute("viewBox", `-0.5 -0.5 ${width} ${height}`);
  for (const [cx, cy] of update.pupils) mark("circle", { class: "pupil", cx, cy, r: 0.13 * unit });
  for (const { x, y, state } of update.eyes) {
    const box = { x: x - 0.33 * unit, y: y - 0.23 * unit, width: 0.66 * unit, height: 0.46 * unit };
    mark("rect", { class: state, rx: 0.08 * unit, ...box });
  }
  if (update.gaze && update.eyes.length === 2) {
    const [x, y] = ["x", "y"].map((axis) => (update.eyes[0][axis] + update.eyes[1][axis]) / 2);
    const [aside, up] = update.gaze.map((degrees) => 1.5 * unit * Math.sin((degrees * Math.PI) / 180));
    mark("path", { class: "gaze", d: `M${x} ${y}l${aside} ${-up}` });
    mark("circle", { class: "gaze", cx: x + aside, cy: y - up, r: 0.05 * unit });
  }
}

function showPictures(update) {
  const { pictures, large: name } = update;
  const size = update.size ?? [16, 10];
  find("#pictures").style.setProperty("--shape", size[0] / size[1]);
  showPicture(find("#large"), pictures[name], update);
  find("#caption").textContent = pictures[name] ? CAPTIONS[name] : "This source has no pictures.";
  find("#choices").hidden = !pictures.bright;
  for (const button of find("#choices").children) {
    showPicture(button, pictures[button.dataset.picture], update);
    button.ariaPressed = button.dataset.picture === name;
    button.onclick = () => (chosen = chosen === button.dataset.picture ? "" : button.dataset.picture);
  }
}

function showPlot({ t, openness }) {
  const y = (value) => 0.96 - Math.min(value, 1.15) * 0.8;
  let [line, unseen, before] = ["", "", null];
  for (const [then, value] of openness) {
    const x = 1 - (t - then) / PLOT_S;
    if (value !== null) line += `${before?.[1] == null ? "M" : "L"}${x} ${y(value)}`;
    else if (before) unseen += `M${before[0]} 0H${x}V1H${before[0]}z`;
    before = [x, value];
  }
  find("#plot .openness").setAttribute("d", line);
  find("#plot .unseen").setAttribute("d", unseen);
}

function show(update) {
  document.title = `Aim ${update.device}`;
  write("#device", update.device);
  write("#source", update.source_name);
  showPictures(update);
  showPlot(update);
  followSeat(update);
  Object.assign(find("#kind"), { textContent: KINDS[update.source], className: update.source });
  write("#mode", update.size && MODES[update.mode]);
  const apart = update.eye_distance ? `Eyes ${Math.round(update.eye_distance)} pixels apart · ` : "";
  const fps = (update.openness.length - 1) / (update.t - update.openness[0][0] || 1);
  find("#facts").textContent = `${apart}${Math.round(fps)} frames a second`;
  fill(find("#alerts"), update.alerts, (kind) => element("b", kind, kind.replaceAll("_", " ")));
  fill(find("#advice"), update.advice, ({ title, remedy, good }) => {
    const item = element("li", good ? "good" : "");
    item.append(element("b", "", title), element("span", "", remedy));
    return item;
  });
}

async function follow() {
  for (let ended = false; ; ) {
    let trouble = "";
    try {
      const query = new URLSearchParams(location.search);
      query.set("large", chosen);
      const response = await fetch(`update?${query}`, { signal: AbortSignal.timeout(PATIENCE_MS) });
      ended = response.status === 410;
      if (!response.ok) trouble = await response.text();
      else show(await response.json());
    } catch {
      trouble = ended ? find("#trouble").textContent : "No answer from the unit. Is lidwatch still running?";
    }
    write("#trouble", trouble);
    find("#trouble").classList.toggle("ended", ended);
    // A hidden tab gets no animation frames, so it stops asking.
    await new Promise((resume) => (trouble ? setTimeout(resume, 1000) : requestAnimationFrame(resume)));
  }
}

addEventListener("DOMContentLoaded", follow);
