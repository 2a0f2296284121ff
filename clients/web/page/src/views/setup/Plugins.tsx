import { useMutation } from "@tanstack/react-query";
import { useState } from "react";
import { api, call } from "../../api/client";
import type { ListPluginsResponse } from "../../api/schema";
import { Confirm } from "../../ui";
import { Ask } from "../parts/Act";
import { Facts, Warnings } from "../parts/Facts";
import { Input } from "../parts/Fields";
import { Row, Rows } from "../parts/Rows";
import { Privileges } from "../settings/Trust";
import { FilePath, None, TrustBadge } from "./Extensions";
import { Remove } from "./Remove";
import { t } from "./strings";

/** Shows what a folder would bring, and adds exactly that. */
export function AddPlugin({ onClose }: { onClose: () => void }) {
  const [folder, setFolder] = useState("");
  const { data, mutate, isPending, error } = useMutation({
    mutationFn: () => call(api.GET("/api/plugin-inspection", { params: { query: { folder } } })),
  });
  if (!data) {
    return (
      <Confirm
        title={t.addPlugin}
        action={t.inspect}
        busy={isPending}
        error={error}
        onConfirm={mutate}
        onClose={onClose}
      >
        <Input required label={t.folder} value={folder} readOnly={isPending} onChange={setFolder} />
      </Confirm>
    );
  }
  const { name, version, description, digest, skills, commands, agents, privileges, skipped } = data;
  const add = () =>
    call(api.POST("/api/plugins", { body: { folder, plugin: { name, digest, source: folder } } }));
  return (
    <Ask title={`${name} ${version}`} action={t.add} topic="setup" run={add} onClose={onClose}>
      {description && <p className="wrap-anywhere">{description}</p>}
      <Facts
        facts={[
          [t.tab.skills, skills.join(", ")],
          [t.commands, commands.join(", ")],
          [t.tab.agents, agents.join(", ")],
        ]}
      />
      {privileges.length > 0 && <Privileges about={t.privileges} settings={privileges} />}
      <Warnings warnings={skipped} />
    </Ask>
  );
}

export function Plugins({ plugins, warnings }: ListPluginsResponse) {
  return (
    <>
      <Warnings warnings={warnings} />
      {plugins.length > 0 ? (
        <Rows>
          {plugins.map(({ name, source, commit }) => (
            <Row
              key={name}
              head={
                <>
                  <span className="font-semibold">{name}</span>
                  <code className="text-xs text-muted">{commit.slice(0, 8)}</code>
                </>
              }
              actions={
                <>
                  <TrustBadge needsTrust={false} />
                  <Remove
                    name={name}
                    run={() => call(api.DELETE("/api/plugins/{name}", { params: { path: { name } } }))}
                  />
                </>
              }
            >
              <FilePath path={source} />
            </Row>
          ))}
        </Rows>
      ) : (
        <None of="plugins" />
      )}
    </>
  );
}
