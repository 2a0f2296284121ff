import { useQuery } from "@tanstack/react-query";
import { Plus } from "lucide-react";
import { useState } from "react";
import { api, call } from "../../api/client";
import { useParam } from "../../shell/address";
import { Button, Loaded, Page, Tabs } from "../../ui";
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

export default function SetupView() {
  const params = { query: useProject() };
  const [chosen, choose] = useParam("tab");
  const tab = TABS.find((id) => id === chosen) ?? "skills";
  const [adding, setAdding] = useState(false);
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
  const Add = tab === "plugins" ? AddPlugin : tab === "mcp" && AddServer;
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
        {Add && (
          <Button icon={Plus} onClick={() => setAdding(true)}>
            {tab === "mcp" ? t.addServer : t.addPlugin}
          </Button>
        )}
      </div>
      {tab === "workflows" ? (
        <Loaded query={workflows}>{(data) => <Workflows {...data} />}</Loaded>
      ) : tab === "plugins" ? (
        <Loaded query={plugins}>{(data) => <Plugins {...data} />}</Loaded>
      ) : tab === "mcp" ? (
        <Loaded query={mcp}>{(data) => <McpServers {...data} />}</Loaded>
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
      {adding && Add && <Add onClose={() => setAdding(false)} />}
    </Page>
  );
}
