import { bytes } from "../../text/units";
import { Field } from "../parts/Fields";
import { t } from "./strings";

/** A file as the API takes bytes. It refuses what the supervisor would, before that is read into memory. */
export function base64Of(file: File, largest: number): Promise<string> {
  return new Promise((resolve, reject) => {
    if (file.size === 0) throw new Error(t.emptyFile(file.name));
    if (file.size > largest) throw new Error(t.largeFile(file.name, bytes(largest)));
    const reader = new FileReader();
    reader.onload = () => resolve((reader.result as string).split(",").at(-1) ?? "");
    reader.onerror = () => reject(new Error(`${file.name}: ${reader.error?.message}`));
    reader.readAsDataURL(file);
  });
}

interface Props {
  label: string;
  required?: boolean;
  onChange: (file: File | undefined) => void;
}

/** A file on the browser's machine. It names no types, since a phone greys out those that it does not know. */
export function FileField({ label, required, onChange }: Props) {
  return (
    <Field label={label}>
      <input
        type="file"
        required={required}
        className="field w-full text-muted file:mr-3 file:cursor-pointer file:font-medium file:text-accent"
        onChange={({ target }) => onChange(target.files?.[0])}
      />
    </Field>
  );
}
