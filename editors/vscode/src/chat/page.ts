import * as vscode from "vscode";

/** The webview's HTML. Its CSP allows only the bundle and pasted images, and no network request. */
export function pageFor(webview: vscode.Webview, folder: vscode.Uri): string {
  const nonce = crypto.randomUUID();
  const address = (name: string) =>
    webview.asWebviewUri(vscode.Uri.joinPath(folder, name)).toString();
  const policy = [
    "default-src 'none'",
    "base-uri 'none'",
    "form-action 'none'",
    "img-src data:",
    `font-src ${webview.cspSource}`,
    `style-src ${webview.cspSource}`,
    `script-src 'nonce-${nonce}'`,
  ];
  return `<!doctype html>
<html lang="en">
  <head>
    <meta charset="utf-8">
    <meta http-equiv="Content-Security-Policy" content="${policy.join("; ")}">
    <meta name="viewport" content="width=device-width, initial-scale=1">
    <title>Galley</title>
    <link rel="stylesheet" href="${address("styles.css")}">
  </head>
  <body>
    <script nonce="${nonce}" src="${address("chat.js")}"></script>
  </body>
</html>`;
}
