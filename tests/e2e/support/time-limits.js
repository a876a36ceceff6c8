// For tests of a time limit that something else has to come before.

/**
 * Calls `attempt` with a limit in seconds, and again with twice that for as long as the machine was
 * too slow, which `wasInTime` tells from the result. Returns the last result.
 */
export async function withEnoughTime(attempt, wasInTime) {
  const longest = 32;
  for (let seconds = 1; ; seconds *= 2) {
    const result = await attempt(seconds);
    if (seconds === longest || wasInTime(result)) return result;
  }
}
