// Answers that many views need. A click uses the last one, and never waits for a newer.

import { json } from "./api.js";

function remembered(ask) {
  let answer = null;
  const get = () =>
    (answer ??= ask().catch((error) => {
      answer = null;
      throw error;
    }));
  get.forget = () => (answer = null);
  get.renew = async () => {
    if (answer) answer = Promise.resolve(await ask());
  };
  return get;
}

export const galaxy = remembered(() => json("galaxy"));

export const corpus = remembered(() => json("corpus"));

/** The finest interval that the stream counts by. */
export const bucket = remembered(async () => (await json("trends", { limit: 1 })).interval);

export async function topicsById() {
  return new Map((await galaxy()).topics.map((topic) => [topic.id, topic]));
}

export const renewKnown = () => Promise.allSettled([galaxy.renew(), corpus.renew()]);
