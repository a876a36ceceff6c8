import type { Attachment } from "../../src/chat/messages";
import { Icon, IconButton } from "../controls";
import { attach, attachments, detach, sharesOpenFile } from "./unsent";

const ICONS = { file: "file", selection: "selection", problems: "warning", image: "file-media" };

function attachImage(file: File): void {
  const reader = new FileReader();
  reader.onload = () => {
    const data = (reader.result as string).split(",")[1] ?? "";
    attach({
      kind: "image",
      label: file.name,
      block: { type: "image", mimeType: file.type, data },
    });
  };
  reader.readAsDataURL(file);
}

export function pasteImages(event: ClipboardEvent): void {
  const files = Array.from(event.clipboardData?.files ?? []);
  files.filter(({ type }) => type.startsWith("image/")).forEach(attachImage);
}

function Preview({ kind, block }: Attachment) {
  if (block.type !== "image") return <Icon name={ICONS[kind]} />;
  return <img alt="" src={`data:${block.mimeType};base64,${block.data}`} />;
}

/** Once it has been left out, it stays out until the user includes it again. */
function OpenFile({ label }: { label: string }) {
  const isShared = sharesOpenFile.value;
  const title = isShared
    ? "The agent is told of your open file and selection. Click to leave them out"
    : "Your open file and selection are left out. Click to include them";
  return (
    <li class="open-file">
      <button
        class="flat chip"
        title={title}
        aria-label={`Send the open file, ${label}`}
        aria-pressed={isShared}
        onClick={() => (sharesOpenFile.value = !isShared)}
      >
        <Icon name={isShared ? "eye" : "eye-closed"} />
        <span class="clipped">{label}</span>
      </button>
    </li>
  );
}

export function Attachments({ openFile }: { openFile?: string }) {
  if (attachments.value.length === 0 && !openFile) return null;
  return (
    <ul class="attachments" aria-label="Attachments">
      {openFile && <OpenFile label={openFile} />}
      {attachments.value.map((it) => (
        <li class="chip">
          <Preview {...it} />
          <span class="clipped">{it.label}</span>
          <IconButton icon="close" label={`Remove ${it.label}`} onClick={() => detach(it)} />
        </li>
      ))}
    </ul>
  );
}
