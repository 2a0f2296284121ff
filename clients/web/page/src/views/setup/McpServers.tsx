import { useQuery } from "@tanstack/react-query";
import { Download, LogIn, LogOut, Play, RotateCw, ScrollText } from "lucide-react";
import { useState } from "react";
import { api, call } from "../../api/client";
import type { ListMcpServersResponse, McpServer, McpState } from "../../api/schema";
import { printed } from "../../text/clean";
import { Badge, Button, Code, Dialog, IconButton, Loaded, Note, toast, type Tone } from "../../ui";
import { Export } from "../packages/Sharing";
import { t as packages } from "../packages/strings";
import { Act, Ask } from "../parts/Act";
import { Warnings } from "../parts/Facts";
import { Check, Field, Input } from "../parts/Fields";
import { useProject } from "../parts/Project";
import { Row, Rows } from "../parts/Rows";
import { besideTrust } from "../settings/Trust";
import { FilePath, None } from "./Extensions";
import { Remove } from "./Remove";
import { SignIn } from "./SignIn";
import { t } from "./strings";

const TONES: Partial<Record<McpState, Tone>> = {
  starting: "accent",
  ready: "good",
  failed: "bad",
  needs_login: "warn",
};

const isUrl = (target: string) => /^https?:\/\//i.test(target);

export function AddServer({ onClose }: { onClose: () => void }) {
  const params = { query: useProject() };
  const [name, setName] = useState("");
  const [target, setTarget] = useState("");
  const [lines, setLines] = useState("");
  const [project, setProject] = useState(false);
  const add = () => {
    const how = isUrl(target)
      ? { url: target.trim() }
      : { command: target.trim(), args: lines.split("\n").filter(Boolean) };
    return call(
      api.POST("/api/mcp-servers", {
        params,
        body: { project, settings: JSON.stringify({ name: name.trim(), ...how }) },
      }),
    );
  };
  return (
    <Ask title={t.addServer} action={t.add} topic="setup" run={add} onClose={onClose}>
      <Input required label={t.name} value={name} onChange={setName} />
      <Input required label={t.target} value={target} onChange={setTarget} />
      {!isUrl(target) && (
        <Field label={t.arguments}>
          <textarea
            rows={3}
            spellCheck={false}
            className="field font-mono"
            value={lines}
            onChange={({ target }) => setLines(target.value)}
          />
        </Field>
      )}
      <Check label={t.inProject} value={project} onChange={setProject} />
    </Ask>
  );
}

function Log({ name, onClose }: { name: string; onClose: () => void }) {
  const params = { path: { name }, query: useProject() };
  const log = useQuery({
    queryKey: ["setup", "log", params],
    queryFn: () => call(api.GET("/api/mcp-servers/{name}/log", { params })),
  });
  return (
    <Dialog wide title={`${t.log}: ${name}`} onClose={onClose}>
      <Loaded query={log}>{({ text }) => <Code wrap text={printed(text) || t.noLog} />}</Loaded>
    </Dialog>
  );
}

function Server({ server: { name, target, state, problem, protocol, tools } }: { server: McpServer }) {
  const params = { path: { name }, query: useProject() };
  const [dialog, setDialog] = useState<"log" | "login" | "export">();
  const logOut = async () =>
    toast(t.loggedOut((await call(api.DELETE("/api/mcp-servers/{name}/login", { params }))).removed));
  return (
    <Row
      head={
        <>
          <span className="font-semibold">{name}</span>
          <Badge tone={TONES[state]}>{t.state[state]}</Badge>
          {protocol && <span className="text-muted">{t.tools(tools.length)}</span>}
        </>
      }
      actions={
        <>
          {state === "needs_login" && (
            <Button small look="primary" icon={LogIn} onClick={() => setDialog("login")}>
              {t.logIn}
            </Button>
          )}
          {state !== "disabled" && (
            <Act
              small
              icon={state === "stopped" ? Play : RotateCw}
              topic="setup"
              run={() => call(api.POST("/api/mcp-servers/{name}/restart", { params }))}
            >
              {state === "stopped" ? t.start : t.restart}
            </Act>
          )}
          {state === "ready" && isUrl(target) && (
            <Act
              small
              look="quiet"
              icon={LogOut}
              aria-label={t.logOut}
              title={t.logOut}
              topic="setup"
              run={logOut}
            />
          )}
          <IconButton small icon={ScrollText} label={t.log} onClick={() => setDialog("log")} />
          <IconButton
            small
            icon={Download}
            label={packages.exportNamed(name)}
            onClick={() => setDialog("export")}
          />
          <Remove name={name} run={() => call(api.DELETE("/api/mcp-servers/{name}", { params }))} />
        </>
      }
    >
      <FilePath path={target} />
      {problem && <Note>{problem}</Note>}
      {tools.length > 0 && (
        <p className="mt-1 flex flex-wrap gap-1">
          {tools.map((tool) => (
            <code key={tool} className="rounded border px-1.5 py-0.5 text-xs">
              {tool}
            </code>
          ))}
        </p>
      )}
      {dialog === "log" && <Log name={name} onClose={() => setDialog(undefined)} />}
      {dialog === "login" && <SignIn name={name} onClose={() => setDialog(undefined)} />}
      {dialog === "export" && <Export name={name} onClose={() => setDialog(undefined)} />}
    </Row>
  );
}

export function McpServers({ servers, warnings }: ListMcpServersResponse) {
  return (
    <>
      <Warnings warnings={besideTrust(warnings)} />
      {servers.length > 0 ? (
        <Rows>
          {servers.map((server) => (
            <Server key={server.name} server={server} />
          ))}
        </Rows>
      ) : (
        <None of="mcp" />
      )}
    </>
  );
}
