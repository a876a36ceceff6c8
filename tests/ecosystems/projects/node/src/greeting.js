import ms from "ms";

export const greeting = (wait) => `Goodbye, after ${ms(wait, { long: true })}`;
