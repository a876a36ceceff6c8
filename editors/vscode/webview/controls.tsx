import type { ComponentChildren } from "preact";

/** One of VS Code's codicons. Without a label it is decoration. */
export function Icon({ name, label }: { name: string; label?: string }) {
  const spin = name === "loading" ? " codicon-modifier-spin" : "";
  const meaning = label ? { role: "img" as const, "aria-label": label } : { "aria-hidden": true };
  return <span class={`codicon codicon-${name}${spin}`} {...meaning} />;
}

interface IconButtonProps {
  icon: string;
  label: string;
  onClick: () => void;
  disabled?: boolean;
  expanded?: boolean;
}

export function IconButton({ icon, label, expanded, ...rest }: IconButtonProps) {
  return (
    <button class="flat" title={label} aria-label={label} aria-expanded={expanded} {...rest}>
      <Icon name={icon} />
    </button>
  );
}

interface ButtonProps {
  children: ComponentChildren;
  onClick: () => void;
  primary?: boolean;
}

export function Button({ primary, ...rest }: ButtonProps) {
  return <button class={primary ? "button primary" : "button"} {...rest} />;
}

export function Link(props: Omit<ButtonProps, "primary">) {
  return <button class="link" {...props} />;
}

/** Preformatted text. It is focusable so that the keyboard can scroll it. */
export function Pre(props: { children: ComponentChildren; class?: string }) {
  return <pre tabIndex={0} {...props} />;
}

const LINE_CLASSES: Partial<Record<string, string>> = {
  "+": "added",
  "-": "removed",
  "@": "muted",
};

export function Patch({ text }: { text: string }) {
  const lines = text.trimEnd().split("\n");
  return (
    <Pre class="patch">
      {lines.map((line) => (
        <div class={LINE_CLASSES[line.charAt(0)]}>{line}</div>
      ))}
    </Pre>
  );
}
