import { useQuery } from "@tanstack/react-query";
import { Pencil, Plus, SearchX } from "lucide-react";
import { useState } from "react";
import { api, call } from "../../api/client";
import type { Setting } from "../../api/schema";
import { Badge, Button, Empty, Highlighted, IconButton, Loaded, Page, type Tone } from "../../ui";
import { Warnings } from "../parts/Facts";
import { Check } from "../parts/Fields";
import { ProjectPicker, useClient, useProject } from "../parts/Project";
import { Rows } from "../parts/Rows";
import { Connection } from "./Connection";
import { Editor, type Layered } from "./Editor";
import { type Layer, layersOf, textOf } from "./layers";
import { t } from "./strings";
import { besideTrust, Trust } from "./Trust";

const TONES: Record<Layer, Tone> = {
  "built-in": "neutral",
  system: "bad",
  user: "accent",
  project: "good",
  environment: "warn",
};

const tableOf = ({ key }: Setting) => /^(\w+)\./.exec(key)?.[1] ?? "";

function Table({ settings, onEdit }: { settings: Layered[]; onEdit: (setting: Layered) => void }) {
  const [search, setSearch] = useState("");
  const [onlySet, setOnlySet] = useState(false);
  const fits = ({ key, value, origin }: Setting) =>
    `${key} ${value}`.toLowerCase().includes(search.trim().toLowerCase()) &&
    !(onlySet && origin === "built-in");
  const tables = [...Map.groupBy(settings.filter(fits), tableOf)].sort(([a], [b]) => a.localeCompare(b));
  const row = (setting: Layered) => (
    <li
      key={setting.key}
      className="grid grid-cols-[minmax(0,1fr)_auto] items-center gap-x-3 py-1 pr-2 pl-4 sm:grid-cols-[minmax(0,5fr)_minmax(0,6fr)_8rem]"
    >
      <code className="text-xs font-medium wrap-anywhere">{setting.key}</code>
      <code className="text-xs wrap-anywhere max-sm:order-last max-sm:col-span-2 max-sm:pb-1">
        <Highlighted text={setting.value} language="json" />
      </code>
      <span className="flex items-center justify-end gap-1">
        <span className="flex flex-wrap justify-end gap-1">
          {setting.layers.map((layer) => (
            <Badge key={layer} tone={TONES[layer]} title={setting.origin}>
              {t.layer[layer]}
            </Badge>
          ))}
        </span>
        <IconButton small icon={Pencil} label={t.edit(setting.key)} onClick={() => onEdit(setting)} />
      </span>
    </li>
  );
  return (
    <>
      <div className="flex flex-wrap items-center gap-x-4 gap-y-2">
        <input
          type="search"
          aria-label={t.search}
          placeholder={t.search}
          className="field flex-1 basis-40"
          value={search}
          onChange={({ target }) => setSearch(target.value)}
        />
        <Check label={t.onlySet} value={onlySet} onChange={setOnlySet} />
      </div>
      {tables.length === 0 && <Empty icon={SearchX} title={t.noMatch} />}
      {tables.map(([name, own]) => (
        <section key={name}>
          <h2 className="mb-1.5 font-semibold capitalize">{name || t.general}</h2>
          <Rows>{own.map(row)}</Rows>
        </section>
      ))}
    </>
  );
}

export default function SettingsView() {
  const params = { query: useProject() };
  const home = useClient()?.home;
  const [editing, setEditing] = useState<Layered>();
  const query = useQuery({
    queryKey: ["settings", params],
    queryFn: () => call(api.GET("/api/settings", { params })),
  });
  const actions = (
    <>
      <ProjectPicker />
      <Button icon={Plus} onClick={() => setEditing({ key: "", value: "", origin: "", layers: [] })}>
        {t.add}
      </Button>
    </>
  );
  return (
    <Page title={t.title} about={t.about} actions={actions}>
      <Trust topic="settings" />
      <Loaded query={query}>
        {({ settings, warnings }) => (
          <>
            <Warnings warnings={besideTrust(warnings)} />
            <Connection usual={textOf(settings.find(({ key }) => key === "model")?.value ?? "") ?? ""} />
            {home && (
              <Table
                settings={settings.map((it) => ({ ...it, layers: layersOf(it.origin, home) }))}
                onEdit={setEditing}
              />
            )}
          </>
        )}
      </Loaded>
      {editing && <Editor setting={editing} onClose={() => setEditing(undefined)} />}
    </Page>
  );
}
