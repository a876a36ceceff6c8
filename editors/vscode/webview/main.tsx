import { render } from "preact";
import { App } from "./app";
import { ignoreStrayClicks } from "./double-clicks";
import { host, listen } from "./host";

listen("focus", ({ target }) => {
  // Wait for the render, since the element to focus may come with the latest update.
  requestAnimationFrame(() => document.getElementById(target)?.focus());
});

ignoreStrayClicks();
render(<App />, document.body);
host.postMessage({ type: "ready" });
