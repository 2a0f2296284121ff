import { Check, Copy } from "lucide-react";
import { memo, type ReactNode, useEffect, useState } from "react";
import { Cell, useCell } from "../cell";
import { IconButton } from "./Button";
import { t } from "./strings";
import { toast } from "./Toasts";

const highlighter = new Cell<((text: string, language: string) => ReactNode) | undefined>(undefined);

/** Coloured spans. `language` is a name or a file's extension. The text is plain until the grammars have come. */
export const Highlighted = memo(function Highlighted({
  text,
  language,
}: {
  text: string;
  language?: string;
}) {
  const highlight = useCell(highlighter);
  useEffect(() => {
    if (language && !highlight)
      void import("./highlight").then((loaded) => highlighter.set(loaded.highlight));
  }, [language, highlight]);
  return highlight && language ? highlight(text, language.toLowerCase()) : text;
});

export const languageOf = (path: string): string | undefined => /\.(\w+)$/.exec(path)?.[1];

export function CopyButton({ text, className }: { text: string; className?: string }) {
  const [copied, setCopied] = useState(false);
  const copy = () =>
    navigator.clipboard.writeText(text).then(() => {
      setCopied(true);
      setTimeout(setCopied, 1500, false);
    }, toast);
  return (
    <IconButton
      small
      icon={copied ? Check : Copy}
      label={copied ? t.copied : t.copy}
      className={className}
      onClick={() => void copy()}
    />
  );
}

interface Props {
  text: string;
  language?: string;
  /** Long lines are broken, and not scrolled. */
  wrap?: boolean;
  /** For the box that scrolls, such as `max-h-80`. */
  className?: string;
}

export function Code({ text, language, wrap, className = "" }: Props) {
  return (
    <div className="group/code relative min-w-0">
      <pre
        tabIndex={0}
        className={`overflow-auto rounded-lg border bg-sunken px-3 py-2.5 text-xs/5 text-ink ${wrap ? "whitespace-pre-wrap wrap-anywhere" : "whitespace-pre"} ${className}`}
      >
        <code>
          <Highlighted text={text} language={language} />
        </code>
      </pre>
      <CopyButton
        text={text}
        className="absolute top-1.5 right-1.5 bg-sunken opacity-0 group-hover/code:opacity-100 focus-visible:opacity-100"
      />
    </div>
  );
}
