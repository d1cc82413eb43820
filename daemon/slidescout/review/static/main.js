// Start the page, follow the queue, and choose which slide is on the screen. The address names it, for a reload.

import { NOT_LOGGED_IN, ask } from "./api.js";
import { byId } from "./dom.js";
import { listenForKeys } from "./keys.js";
import { showMessage, toast } from "./notices.js";
import { Operator } from "./operator.js";
import { Queue } from "./queue.js";
import { QueueList } from "./queue_list.js";
import { Slide } from "./slide.js";
import { fullNameOf, outcomeOf } from "./words.js";

const POLL_MS = 700;

const operator = new Operator();
const queue = new Queue();
const slide = new Slide(operator, { onChange, onDecided });
let list;
let lastDecided = null;

function currentId() {
  return location.hash.slice(1);
}

function goTo(slideId) {
  history.replaceState(null, "", slideId ? `#${slideId}` : location.pathname);
  showCurrent();
}

function showCurrent() {
  const [firstWaiting] = queue.waiting();
  if (!currentId() && firstWaiting) return goTo(firstWaiting.id);
  list.setCurrent(currentId());
  if (currentId()) return slide.open(encodeURIComponent(currentId()));
  slide.close();
  showIdle();
}

function showIdle() {
  if (!queue.size) {
    showMessage("empty", "No slides yet", "Each slide appears here as soon as the scanner has previewed it.");
    return;
  }
  const goBack = lastDecided && { text: "Back to the last slide", run: () => goTo(lastDecided.id) };
  showMessage("done", "Nothing is waiting", "The next slide that needs you will open by itself.", goBack);
}

function onChange(changed) {
  queue.put(changed);
  list.draw();
}

function onDecided(decided) {
  lastDecided = decided;
  const waiting = queue.waiting();
  const arrivedMs = Date.parse(decided.arrived);
  const next = waiting.find((other) => other.arrivedMs >= arrivedMs) ?? waiting[0];
  goTo(next?.id);
  const link = { text: "Go back", href: `#${decided.id}` };
  if (next) toast(`${outcomeOf(decided.decision)}: ${fullNameOf(decided)}`, { link });
}

function stepSlide(rows) {
  const neighbour = list.neighbour(rows);
  if (neighbour) goTo(neighbour.id);
}

async function start() {
  await operator.start();
  const [reasonTitles] = await Promise.all([ask("reasons"), queue.refresh()]);
  list = new QueueList(queue, reasonTitles);
  window.onhashchange = showCurrent;
  listenForKeys(slide, stepSlide);
  showCurrent();
}

async function followQueue() {
  if (!(await queue.refresh())) return;
  list.draw();
  if (!currentId()) showCurrent();
  else if (queue.get(currentId())) slide.catchUp(queue.get(currentId()));
}

async function poll() {
  try {
    await (list ? followQueue() : start());
    byId("offline").hidden = true;
  } catch (failure) {
    if (failure.status === NOT_LOGGED_IN) location.reload();
    if (failure.status === undefined) reportError(failure);
    byId("offline").hidden = false;
  }
  setTimeout(poll, POLL_MS);
}

byId("help").onclick = () => byId("keys").showModal();
poll();
