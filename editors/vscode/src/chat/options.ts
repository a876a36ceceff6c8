// Tells a session's config options apart, for both the extension and the webview.
import type { Option } from "./messages";

const isOfGuest = ({ id }: Option) => id.startsWith("agent.");

/** A guest's own modes, models and other options. */
export function guestOptionsIn(options: Option[]): Option[] {
  return options.filter(isOfGuest);
}

/** Galley's categories of permissions. */
export function categoriesIn(options: Option[]): Option[] {
  const others = ["mode", "model", "environment"];
  return options.filter((option) => !others.includes(option.id) && !isOfGuest(option));
}
