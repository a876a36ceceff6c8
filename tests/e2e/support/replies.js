// Scripted replies that keep a turn waiting.

/** A reply that the model holds back until `release` is called. */
export function held(reply) {
  let release;
  const released = new Promise((resolve) => (release = resolve));
  return Object.assign(() => released.then(() => reply), { release });
}

/** A reply that never comes. */
export const never = () => new Promise(() => {});
