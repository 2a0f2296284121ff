import { useEffect, useEffectEvent, useState } from "react";
import { api, call, Problem, queries } from "../../api/client";
import { Dialog, ErrorNote, Loading } from "../../ui";
import { useProject } from "../parts/Project";
import { t } from "./strings";

/** Reads the server-sent events of a POST, which an EventSource cannot make, until they end. */
async function follow(
  stream: ReadableStream<Uint8Array<ArrayBuffer>>,
  take: (url: string) => void,
): Promise<void> {
  const reader = stream.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let piece = await reader.read(); !piece.done; piece = await reader.read()) {
    const messages = (rest + piece.value).split("\n\n");
    rest = messages.pop() ?? "";
    for (const message of messages) {
      const [name, data] = [/^event: ?(.*)/m.exec(message)?.[1], /^data: ?(.*)/m.exec(message)?.[1]];
      if (name === "problem") throw new Problem(JSON.parse(data ?? "{}"));
      if (!name && data) take((JSON.parse(data) as { url: string }).url);
    }
  }
}

/** Signs in to an MCP server with OAuth. Closing the dialog abandons that. */
export function SignIn({ name, onClose }: { name: string; onClose: () => void }) {
  const { directory } = useProject();
  const [url, setUrl] = useState<URL>();
  const [error, setError] = useState<Error>();
  const done = useEffectEvent(onClose);
  useEffect(() => {
    const abort = new AbortController();
    const params = { path: { name }, query: { directory } };
    call(api.POST("/api/mcp-servers/{name}/login", { params, parseAs: "stream", signal: abort.signal }))
      .then((stream) => stream && follow(stream, (address) => setUrl(new URL(address))))
      .then(() => queries.invalidateQueries({ queryKey: ["setup"] }))
      .then(() => done(), setError);
    return () => abort.abort();
  }, [name, directory]);
  return (
    <Dialog title={`${t.logIn}: ${name}`} onClose={onClose}>
      {error ? (
        <ErrorNote error={error} />
      ) : url && /^https?:$/.test(url.protocol) ? (
        <p>
          <a className="link" href={url.href} target="_blank" rel="noreferrer">
            {t.logInAt(url.host)}
          </a>
          <br />
          {t.logInAbout}
        </p>
      ) : (
        <Loading />
      )}
    </Dialog>
  );
}
