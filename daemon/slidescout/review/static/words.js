// How things are named and written on the page.

const STATES = {
  waiting: "Waiting",
  planned: "No review needed",
  approved: "Approved",
  skipped: "Skipped",
  new_preview: "New preview",
  replaced: "Replaced",
};

const OUTCOMES = {
  approved: "Approved",
  skipped: "Skipped",
  new_preview: "Sent back for a new preview",
  reopened: "Reopened",
};

const LOOKS = {
  tissue: "faint",
  stain: "stain",
  empty_ring: "ring",
  not_glass: "label",
};

const CLOCK = new Intl.DateTimeFormat([], { hour: "2-digit", minute: "2-digit" });
const CALENDAR = new Intl.DateTimeFormat([], { month: "short", day: "numeric" });

export function nameOf(slide) {
  return slide.name ?? `Slide ${slide.image.slice(0, 6)}`;
}

export function fullNameOf(slide) {
  return slide.slot ? `${nameOf(slide)}, slot ${slide.slot}` : nameOf(slide);
}

export function stateOf(slide) {
  const seemsEmpty = slide.state === "planned" && slide.verdict === "no_tissue";
  return seemsEmpty ? "No tissue found" : STATES[slide.state];
}

export function outcomeOf(decision) {
  return OUTCOMES[decision.outcome];
}

export function decisionOf(decision) {
  return `${outcomeOf(decision)} by ${decision.by}, ${timeOf(decision.at)}`;
}

export function looksOf(suspect) {
  const digits = suspect.area_mm2 < 0.095 ? 2 : 1;
  return `${suspect.area_mm2.toFixed(digits)} mm² ${LOOKS[suspect.looks_like] ?? suspect.looks_like}`;
}

export function timeOf(isoText) {
  const moment = new Date(isoText);
  const isToday = moment.toDateString() === new Date().toDateString();
  return isToday ? CLOCK.format(moment) : `${CALENDAR.format(moment)} ${CLOCK.format(moment)}`;
}

export function durationOf(seconds) {
  const whole = Math.round(seconds);
  return whole < 60 ? `${whole} s` : `${Math.floor(whole / 60)} min ${whole % 60} s`;
}

// The daemon's messages are clauses.
export function asSentence(message) {
  const sentence = message.charAt(0).toUpperCase() + message.slice(1);
  return sentence.endsWith(".") ? sentence : `${sentence}.`;
}
