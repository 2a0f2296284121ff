import { navigate } from "wouter/use-browser-location";
import { api, call } from "../../api/client";
import type { ForgeLanguage } from "../../api/schema";
import { learn } from "../../api/sessions";
import { sessionPath } from "../../shell/address";
import { Ask } from "../parts/Act";
import { Check, Field, Input } from "../parts/Fields";
import { Fold } from "../parts/Fold";
import { useProject } from "../parts/Project";
import { BudgetFields, limitsOf, ModelFields, Prose, useForm, useTerms } from "../unattended/Terms";
import { base64Of, FileField } from "./FileField";
import { t } from "./strings";

const LARGEST_OPENAPI = 3 * 1024 * 1024;

interface Order {
  purpose: string;
  name: string;
  language: ForgeLanguage;
  http: boolean;
  openapi?: File;
}

/** Has an agent write a server, and goes to its session. */
export function Forge({ onClose }: { onClose: () => void }) {
  const params = { query: useProject() };
  const [order, edit] = useForm<Order>({ purpose: "", name: "", language: "python", http: false });
  const [terms, editTerms] = useTerms();
  const forge = async () => {
    const body = {
      ...order,
      name: order.name.trim(),
      openapi: order.openapi && (await base64Of(order.openapi, LARGEST_OPENAPI)),
      overrides: { ...limitsOf(terms), model: terms.model.trim(), mode: terms.mode },
    };
    const { session } = await call(api.POST("/api/mcp-forge", { params, body }));
    if (!session) return;
    learn(session);
    navigate(sessionPath(session.id));
  };
  return (
    <Ask title={t.forgeServer} action={t.forge} topic="setup" run={forge} onClose={onClose}>
      <p className="text-muted">{t.forgeAbout}</p>
      <Prose label={t.purpose} value={order.purpose} onChange={(purpose) => edit({ purpose })} />
      <FileField label={t.openapi} onChange={(openapi) => edit({ openapi })} />
      <div className="grid grid-cols-2 gap-3 *:min-w-0">
        <Input
          label={t.name}
          placeholder={t.optional}
          value={order.name}
          onChange={(name) => edit({ name })}
        />
        <Field label={t.language}>
          <select
            className="field"
            value={order.language}
            onChange={({ target }) => edit({ language: target.value as ForgeLanguage })}
          >
            <option value="python">Python</option>
            <option value="typescript">TypeScript</option>
          </select>
        </Field>
      </div>
      <Check label={t.http} value={order.http} onChange={(http) => edit({ http })} />
      <Fold summary={t.moreTerms}>
        <ModelFields value={terms} onChange={editTerms} />
        <BudgetFields value={terms} onChange={editTerms} about={t.budgetAbout} />
      </Fold>
    </Ask>
  );
}
