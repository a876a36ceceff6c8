// One process runs all of these, so that they can share a window. The last ones reload it.
import "./review.test.js";
import "./redo.test.js";
import "./autorun.test.js";
import "./buffers.test.js";
import "./questions.test.js";
import "./network.test.js";
import "./chat.test.js";
import "./conversation.test.js";
import "./commits.test.js";
import "./limits.test.js";
import "./sessions.test.js";
import "./subagents-mcp-publish.test.js";
import "./packages.test.js";
import "./encodings.test.js";
import "./machines.test.js";
import "./setup.test.js";
import "./workspace.test.js";
