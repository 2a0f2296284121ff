import { useMutation } from "@tanstack/react-query";
import { KeyRound, PlugZap } from "lucide-react";
import { useState } from "react";
import { api, call } from "../../api/client";
import type { Health } from "../../api/schema";
import { Badge, Button, ErrorNote, toast, type Tone } from "../../ui";
import { Ask } from "../parts/Act";
import { Warnings } from "../parts/Facts";
import { Input } from "../parts/Fields";
import { useProject } from "../parts/Project";
import { t } from "./strings";

const TONES: Record<Health, Tone> = { unspecified: "neutral", good: "good", limited: "warn", broken: "bad" };

function StoreKey({ model, onClose }: { model: string; onClose: () => void }) {
  const query = useProject();
  const [provider, setProvider] = useState(model.split("/")[0] ?? "");
  const [key, setKey] = useState("");
  const store = async () => {
    await call(
      api.PUT("/api/providers/{provider}/key", { params: { path: { provider }, query }, body: { key } }),
    );
    toast(t.keyStored);
  };
  return (
    <Ask title={t.storeKey} action={t.save} topic="settings" run={store} onClose={onClose}>
      <Input required label={t.provider} value={provider} onChange={setProvider} />
      <Input required type="password" label={t.apiKey} value={key} onChange={setKey} />
      <p className="text-muted">{t.keyAbout}</p>
    </Ask>
  );
}

/** `usual` is the model in the settings. */
export function Connection({ usual }: { usual: string }) {
  const params = { query: useProject() };
  const [model, setModel] = useState("");
  const [storing, setStoring] = useState(false);
  const { data, error, isPending, mutate } = useMutation({
    mutationFn: () => call(api.POST("/api/models/test", { params, body: { model: model.trim() } })),
  });
  return (
    <section aria-label={t.connection} className="card flex flex-col gap-3 p-4">
      <div>
        <h2 className="font-semibold">{t.connection}</h2>
        <p className="text-muted">{t.connectionAbout}</p>
      </div>
      <form
        className="flex flex-wrap gap-2"
        onSubmit={(event) => {
          event.preventDefault();
          mutate();
        }}
      >
        <input
          aria-label={t.model}
          placeholder={usual || "PROVIDER/MODEL"}
          autoCapitalize="off"
          spellCheck={false}
          className="field flex-1 basis-64"
          value={model}
          onChange={({ target }) => setModel(target.value)}
        />
        <Button type="submit" look="primary" icon={PlugZap} busy={isPending}>
          {t.test}
        </Button>
        <Button icon={KeyRound} onClick={() => setStoring(true)}>
          {t.storeKey}
        </Button>
      </form>
      {error && <ErrorNote error={error} />}
      {data && (
        <div role="status" className="flex flex-col gap-2">
          {data.findings.map(({ name, health, detail }) => (
            <p
              key={name}
              className="grid grid-cols-[4rem_1fr] items-start justify-items-start gap-x-2 sm:grid-cols-[4rem_6rem_1fr]"
            >
              <Badge tone={TONES[health]}>{t.health[health]}</Badge>
              <span className="font-medium">{name}</span>
              <span className="text-muted wrap-anywhere max-sm:col-start-2">{detail}</span>
            </p>
          ))}
          <Warnings warnings={data.advice} />
        </div>
      )}
      {storing && <StoreKey model={model || usual} onClose={() => setStoring(false)} />}
    </section>
  );
}
