import { useQuery } from "@tanstack/react-query";
import { Anvil, type LucideIcon, Plus, Upload } from "lucide-react";
import { type ComponentType, useState } from "react";
import { api, call } from "../../api/client";
import { useParam } from "../../shell/address";
import { Button, Loaded, Page, Tabs } from "../../ui";
import { Drafts } from "../packages/Drafts";
import { Forge } from "../packages/Forge";
import { Review } from "../packages/Review";
import { Import } from "../packages/Sharing";
import { t as packages } from "../packages/strings";
import { ProjectPicker, useProject } from "../parts/Project";
import { Counted } from "../parts/Rows";
import { Trust } from "../settings/Trust";
import { Extensions, Skipped } from "./Extensions";
import { AddServer, McpServers } from "./McpServers";
import { AddPlugin, Plugins } from "./Plugins";
import { t } from "./strings";
import { Workflows } from "./Workflows";

const TABS = ["skills", "agents", "hooks", "workflows", "plugins", "mcp"] as const;
/** Servers start and fail by themselves, and no stream tells of that. */
const POLL_MS = 3000;

interface Adder {
  label: string;
  icon: LucideIcon;
  Form: ComponentType<{ onClose: () => void }>;
}

const ADDERS: Partial<Record<(typeof TABS)[number], Adder[]>> = {
  plugins: [{ label: t.addPlugin, icon: Plus, Form: AddPlugin }],
  mcp: [
    { label: packages.forgeServer, icon: Anvil, Form: Forge },
    { label: packages.importServer, icon: Upload, Form: Import },
    { label: t.addServer, icon: Plus, Form: AddServer },
  ],
};

export default function SetupView() {
  const [draft] = useParam("draft");
  return draft ? <Review key={draft} name={draft} /> : <Lists />;
}

function Lists() {
  const params = { query: useProject() };
  const [chosen, choose] = useParam("tab");
  const tab = TABS.find((id) => id === chosen) ?? "skills";
  const [adding, setAdding] = useState<Adder>();
  const files = useQuery({
    queryKey: ["setup", "files", params],
    queryFn: () => call(api.GET("/api/extensions", { params })),
  });
  const workflows = useQuery({
    queryKey: ["setup", "workflows", params],
    queryFn: () => call(api.GET("/api/workflows", { params })),
  });
  const plugins = useQuery({ queryKey: ["setup", "plugins"], queryFn: () => call(api.GET("/api/plugins")) });
  const mcp = useQuery({
    queryKey: ["setup", "mcp", params],
    queryFn: () => call(api.GET("/api/mcp-servers", { params })),
    refetchInterval: tab === "mcp" && POLL_MS,
  });
  const lists = { ...files.data, ...workflows.data, ...plugins.data, mcp: mcp.data?.servers };
  return (
    <Page title={t.title} about={t.about} actions={<ProjectPicker />}>
      <Trust topic="setup" />
      <div className="flex flex-wrap justify-between gap-2 *:flex-wrap">
        <Tabs
          label={t.parts}
          value={tab}
          onChange={choose}
          tabs={TABS.map((id) => ({ id, label: <Counted label={t.tab[id]} count={lists[id]?.length} /> }))}
        />
        <div className="flex flex-wrap gap-2 empty:hidden">
          {ADDERS[tab]?.map((adder) => (
            <Button key={adder.label} icon={adder.icon} onClick={() => setAdding(adder)}>
              {adder.label}
            </Button>
          ))}
        </div>
      </div>
      {tab === "workflows" ? (
        <Loaded query={workflows}>{(data) => <Workflows {...data} />}</Loaded>
      ) : tab === "plugins" ? (
        <Loaded query={plugins}>{(data) => <Plugins {...data} />}</Loaded>
      ) : tab === "mcp" ? (
        <>
          <Drafts pollMs={POLL_MS} />
          <Loaded query={mcp}>{(data) => <McpServers {...data} />}</Loaded>
        </>
      ) : (
        <Loaded query={files}>
          {(data) => (
            <>
              <Extensions of={tab} extensions={data[tab]} />
              <Skipped files={data.skipped} />
            </>
          )}
        </Loaded>
      )}
      {adding && <adding.Form onClose={() => setAdding(undefined)} />}
    </Page>
  );
}
