// Scripts the model for attempts that run at once.
import { DONE } from "./world.js";

/** Gives each model, by name, a profile on the scripted server and replies of its own. */
export function scriptModels(world, scripts, toml = "") {
  const profile = (name) => `[models.${name}]\nbase_url = "${world.model.url}"\nname = "${name}"\n`;
  world.configure(toml + "\n" + Object.keys(scripts).map(profile).join(""));
  const answer = (request) => {
    const reply = scripts[request.model].shift() ?? DONE;
    return typeof reply === "function" ? reply(request) : reply;
  };
  world.model.script = [Object.assign(answer, { repeat: true })];
}

export const withModels = (...names) => names.flatMap((name) => ["--with", name]);

export const attemptsIn = (stdout) =>
  stdout
    .trimEnd()
    .split("\n")
    .map(JSON.parse)
    .filter(({ type }) => type === "attempt");
