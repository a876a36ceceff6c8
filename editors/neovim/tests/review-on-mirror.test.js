// The review's journeys again, with the draft as a mirror.
process.env.GALLEY_TEST_MACHINE = "mirror";
await import("./review.test.js");
await import("./review-lines.test.js");
