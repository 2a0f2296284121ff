import { useState } from "react";
import type { BrowserDialog } from "../../api/schema";
import { Confirm } from "../../ui";
import { Input as TextInput } from "../parts/Fields";
import type { Input } from "./inputs";
import { t } from "./strings";

/** A page's `alert`, `confirm` or `prompt`, which its picture does not show. */
export function PageDialog({ dialog, send }: { dialog: BrowserDialog; send: (input: Input) => void }) {
  const [text, setText] = useState("");
  const answer = (accept: boolean) => () => send({ answer: { accept, text } });
  return (
    <Confirm title={t.dialog} action={t.ok} onConfirm={answer(true)} onClose={answer(false)}>
      <p className="whitespace-pre-wrap wrap-anywhere">
        {dialog.kind === "beforeunload" ? t.unsaved : dialog.message}
      </p>
      {dialog.kind === "prompt" && <TextInput label={t.answer} value={text} onChange={setText} />}
    </Confirm>
  );
}
