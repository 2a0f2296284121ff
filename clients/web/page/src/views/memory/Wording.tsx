import { type ReactNode, useState } from "react";
import { Ask } from "../parts/Act";
import { Field } from "../parts/Fields";
import { t } from "./strings";

interface Props {
  title: string;
  action: string;
  text: string;
  run: (text: string) => Promise<unknown>;
  onClose: () => void;
  children?: ReactNode;
}

/** Asks for a memory's text. */
export function Wording({ text: first, run, children, ...dialog }: Props) {
  const [text, setText] = useState(first);
  return (
    <Ask {...dialog} topic="memory" run={() => run(text)}>
      <Field label={t.text}>
        <textarea
          required
          rows={5}
          className="field"
          value={text}
          onChange={({ target }) => setText(target.value)}
        />
      </Field>
      {children}
    </Ask>
  );
}
