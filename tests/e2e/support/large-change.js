// A project, and a command that changes enough of it for a large review.
import { numbered } from "./world.js";

export const SOURCES = Array.from({ length: 20 }, (_, index) => `src/m${index + 10}.js`);
export const MIXED = `oldName();\n${numbered(20)}limit = 1\n`;
export const PROJECT = {
  ...Object.fromEntries(SOURCES.map((name, index) => [name, `x${index} = oldName(${index});\n`])),
  "a.test.js": "expect(1)\n",
  "package-lock.json": '{"version": 1}\n',
  "src/mixed.js": MIXED,
};
export const RENAME =
  "sed -i 's/oldName/newName/; s/limit = 1/limit = 2/' src/* && sed -i s/1/7/ a.test.js package-lock.json";
export const TITLE = 'Replace "oldName" with "newName"';
