// Ask the daemon.

const TIMEOUT_MS = 15_000;

export const NO_REPLY = 0;
export const NOT_LOGGED_IN = 401;
export const NOT_KEPT = 404;
export const CONFLICT = 409;

export class Refusal extends Error {
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

export async function ask(path, body, method = body ? "POST" : "GET") {
  const options = { method };
  if (body) {
    options.headers = { "Content-Type": "application/json" };
    options.body = JSON.stringify(body);
  }
  return exchange(path, options, (response) => response.json());
}

export async function fetchPicture(slideId) {
  return exchange(`slides/${slideId}/picture`, {}, (response) => response.blob());
}

async function exchange(path, options, read) {
  let refusal;
  try {
    const response = await fetch(`api/${path}`, { ...options, signal: AbortSignal.timeout(TIMEOUT_MS) });
    if (response.ok) return await read(response);
    const { message } = await response.json();
    refusal = new Refusal(response.status, message);
  } catch {
    refusal = new Refusal(NO_REPLY, "SlideScout did not answer");
  }
  throw refusal;
}
