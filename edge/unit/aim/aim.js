// Asks for one update at a time and shows it. Text only ever goes in through textContent.
"use strict";

const PATIENCE_MS = 3000;
const KINDS = { camera: "Live camera", file: "File", sim: "Simulated" };
const MODES = { infrared: "Infrared", visible: "Ordinary light", none: "No face" };
const CAPTIONS = {
  bright: "Bright: the inner ring makes the pupils glow",
  dark: "Dark: the outer ring leaves them black",
  difference: "Difference: little but the pupils should remain",
  plain: "In steady light",
};

const find = (selector) => document.querySelector(selector);
let chosen = null;
let latest = null;

function element(tag, className, text = "") {
  return Object.assign(document.createElement(tag), { className, textContent: text });
}

function shape(tag, attributes) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const name in attributes) made.setAttribute(name, attributes[name]);
  return made;
}

// Rebuilding what has not changed would make a screen reader repeat it.
function fill(parent, items, make) {
  const key = JSON.stringify(items);
  if (parent.dataset.shown !== key) parent.replaceChildren(...items.map(make));
  parent.dataset.shown = key;
}

function showPicture(holder, picture, update) {
  const [image, marks] = [holder.querySelector("img"), holder.querySelector(".marks")];
  image.hidden = !picture;
  marks.replaceChildren();
  if (!picture) return;
  image.src = `data:image/jpeg;base64,${picture}`;
  const [width, height] = update.size;
  const unit = update.eye_distance ?? height / 5;
  // (0, 0) is the centre of the first pixel.
  marks.setAttribute("viewBox", `-0.5 -0.5 ${width} ${height}`);
  for (const [cx, cy] of update.pupils) {
    marks.append(shape("circle", { class: "pupil", cx, cy, r: 0.13 * unit }));
  }
  for (const { x, y, state } of update.eyes) {
    const box = { x: x - 0.33 * unit, y: y - 0.23 * unit, width: 0.66 * unit, height: 0.46 * unit };
    marks.append(shape("rect", { class: state, rx: 0.08 * unit, ...box }));
  }
}

function showPictures(update) {
  const { pictures } = update;
  const size = update.size ?? [16, 10];
  const name = [chosen, "plain", "bright"].find((choice) => choice in pictures);
  find("#pictures").style.setProperty("--shape", size[0] / size[1]);
  showPicture(find("#large"), pictures[name], update);
  find("#caption").textContent = pictures[name] ? CAPTIONS[name] : "This source has no pictures";
  find("#choices").hidden = !pictures.bright;
  for (const button of find("#choices").children) {
    showPicture(button, pictures[button.dataset.picture], update);
    button.setAttribute("aria-pressed", button.dataset.picture === name);
  }
}

function showPlot({ openness, closed_openness }) {
  const y = (value) => 0.96 - Math.min(value, 1.15) * 0.8;
  let [line, unseen, before] = ["", "", null];
  for (const [x, value] of openness) {
    if (value !== null) line += `${before?.[1] == null ? "M" : "L"}${x} ${y(value)}`;
    else if (before) unseen += `M${before[0]} 0H${x}V1H${before[0]}z`;
    before = [x, value];
  }
  find("#plot .openness").setAttribute("d", line);
  find("#plot .unseen").setAttribute("d", unseen);
  find("#plot .limit").setAttribute("d", `M0 ${y(closed_openness)}H1`);
}

function show(update) {
  latest = update;
  showPictures(update);
  showPlot(update);
  seat.follow(update);
  Object.assign(find("#kind"), { hidden: false, textContent: KINDS[update.source] });
  find("#kind").className = update.source;
  Object.assign(find("#mode"), { hidden: !update.size, textContent: MODES[update.mode] });
  const apart = update.eye_distance ? `eyes ${Math.round(update.eye_distance)} px apart · ` : "";
  find("#facts").textContent = `${apart}${Math.round(update.fps)} frames/s`;
  fill(find("#alerts"), update.alerts, (kind) => element("b", kind, kind.replaceAll("_", " ")));
  fill(find("#advice"), update.advice, ({ title, remedy, good }) => {
    const item = element("li", good ? "good" : "");
    item.append(element("b", "", title), element("span", "", remedy));
    return item;
  });
}

function showTrouble(text) {
  Object.assign(find("#trouble"), { hidden: !text, textContent: text });
  document.body.classList.toggle("stale", Boolean(text));
}

async function follow() {
  for (;;) {
    let trouble = "";
    try {
      const signal = AbortSignal.timeout(PATIENCE_MS);
      const query = new URLSearchParams(location.search);
      if (seat.draft()) query.set("draft", JSON.stringify(seat.draft()));
      const response = await fetch(`update?${query}`, { signal });
      if (!response.ok) trouble = await response.text();
      else show(await response.json());
    } catch {
      trouble = "No answer from the unit. Is lidwatch still running?";
    }
    showTrouble(trouble);
    // A hidden tab gets no animation frames, so it stops asking.
    await new Promise((resume) => (trouble ? setTimeout(resume, 1000) : requestAnimationFrame(resume)));
  }
}

for (const button of find("#choices").children) {
  button.onclick = () => {
    chosen = chosen === button.dataset.picture ? null : button.dataset.picture;
    showPictures(latest);
  };
}
follow();
