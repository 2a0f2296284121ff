import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { api, call } from "../../api/client";
import type { Setting } from "../../api/schema";
import { Note, toast } from "../../ui";
import { Act, Ask } from "../parts/Act";
import { Field, Input } from "../parts/Fields";
import { type Layer, textOf, tomlOf } from "./layers";
import { t } from "./strings";

/** What stands in for a value that may hold a secret. */
const HIDDEN = "(hidden)";

const CHOICES: Record<string, string[]> = {
  mode: ["plan", "ask", "accept-edits", "auto", "bypass"],
  "sandbox.level": ["read-only", "workspace", "full-access", "unrestricted"],
  "sandbox.tier": ["auto", "full", "landlock"],
};

/** One with no key is a setting that is being added. */
export interface Layered extends Setting {
  layers: Layer[];
}

export function Editor({ setting, onClose }: { setting: Layered; onClose: () => void }) {
  const { layers, origin } = setting;
  const text = textOf(setting.value);
  const isList = setting.value.startsWith("[");
  const isOwn = layers.includes("user");
  const isMixed = isList && layers.some((layer) => layer !== "user" && layer !== "built-in");
  const [key, setKey] = useState(setting.key);
  // Saved with the user's, a project's entries would count in every project. So they are read where there is none.
  const outside = useQuery({
    queryKey: ["settings", "outside"],
    queryFn: () => call(api.GET("/api/settings", { params: { query: { directory: "/" } } })),
    enabled: isMixed,
    gcTime: 0,
  }).data?.settings;
  const [typed, setValue] = useState<string>();
  const ownList = outside ? (outside.find((it) => it.key === setting.key)?.value ?? "[]") : "";
  const value = typed ?? (isMixed ? ownList : text === HIDDEN ? "" : (text ?? setting.value));
  const choices = /^(true|false)$/.test(setting.value) ? ["true", "false"] : CHOICES[setting.key];
  const write = async (toml: string) => {
    const { file } = await call(api.PATCH("/api/settings", { body: { key: key.trim(), value: toml } }));
    toast(t.savedIn(file));
  };
  return (
    <Ask
      title={setting.key || t.add}
      action={t.save}
      topic="settings"
      run={() => write(text === undefined ? value.trim() : tomlOf(value))}
      onClose={onClose}
    >
      {!setting.key && (
        <Input required label={t.key} placeholder="providers.local.base_url" value={key} onChange={setKey} />
      )}
      {choices ? (
        <Field label={t.value}>
          <select className="field" value={value} onChange={({ target }) => setValue(target.value)}>
            {[...new Set([...choices, value])].map((choice) => (
              <option key={choice}>{choice}</option>
            ))}
          </select>
        </Field>
      ) : isList || (text === undefined && value.includes("\n")) ? (
        <Field label={t.toml}>
          <textarea
            required
            rows={4}
            spellCheck={false}
            className="field font-mono"
            value={value}
            onChange={({ target }) => setValue(target.value)}
          />
        </Field>
      ) : (
        <Input
          required
          label={text === undefined ? t.toml : t.value}
          placeholder={setting.key ? "" : '"http://127.0.0.1:8080/v1"'}
          value={value}
          onChange={setValue}
        />
      )}
      <p className="text-muted">{t.goesTo}</p>
      {isMixed && <Note>{t.addsUp}</Note>}
      {!isList && (layers.includes("project") || layers.includes("environment")) && (
        <Note>{t.outranked(origin)}</Note>
      )}
      {isOwn && (
        <Act small className="self-start" topic="settings" run={() => write("").then(onClose)}>
          {t.reset}
        </Act>
      )}
    </Ask>
  );
}
