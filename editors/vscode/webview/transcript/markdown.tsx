import highlighter from "highlight.js/lib/common";
import markdownIt from "markdown-it";
import { host } from "../host";

/** A code block is highlighted again at each streamed chunk, so a huge one is left plain. */
const HIGHLIGHT_LIMIT = 20_000;

const COPY_BUTTON =
  '<button class="flat copy" title="Copy" aria-label="Copy the code">' +
  '<span class="codicon codicon-copy" aria-hidden="true"></span></button>';

// With `html` off, markdown-it escapes all HTML. With `image` off, an image is only a link.
const markdown = markdownIt({ html: false, linkify: true }).disable("image");
markdown.linkify.set({ fuzzyLink: false });

function highlighted(code: string, language: string): string {
  if (code.length > HIGHLIGHT_LIMIT || !highlighter.getLanguage(language)) {
    return markdown.utils.escapeHtml(code);
  }
  return highlighter.highlight(code, { language }).value;
}

markdown.renderer.rules.fence = markdown.renderer.rules.code_block = (tokens, index) => {
  const { content = "", info = "" } = tokens[index] ?? {};
  const code = highlighted(content, info.trim().split(/\s/)[0] ?? "");
  return `<div class="code"><pre tabindex="0"><code>${code}</code></pre>${COPY_BUTTON}</div>`;
};

markdown.renderer.rules.link_open = (tokens, index, options, _, renderer) => {
  // The tooltip says where a link really leads.
  tokens[index]?.attrSet("title", String(tokens[index].attrGet("href")));
  return renderer.renderToken(tokens, index, options);
};

function onClick(event: MouseEvent): void {
  const target = event.target as Element;
  const code = target.closest(".copy")?.previousElementSibling?.textContent;
  if (code) host.postMessage({ type: "copy", text: code });
  const href = target.closest("a")?.getAttribute("href");
  if (!href) return;
  // Otherwise VS Code follows the link itself, whatever its scheme.
  event.preventDefault();
  event.stopPropagation();
  host.postMessage({ type: "openLink", href });
}

export function Markdown({ text }: { text: string }) {
  const html = { __html: markdown.render(text) };
  return <div class="markdown" onClick={onClick} dangerouslySetInnerHTML={html} />;
}
