// What a line in the composer does: it is a prompt, a slash command or a shell command.
import { navigate } from "wouter/use-browser-location";
import { api, call, of, queries } from "../../api/client";
import type { Command, OverridesInput, PromptInput, Session } from "../../api/schema";
import { learn } from "../../api/sessions";
import { sessionPath } from "../../shell/address";
import { fork, managing, rename } from "../sessions/actions";
import { t } from "./strings";

export type Popup = { kind: "options" | "undo" | "redo" } | { kind: "report"; title: string; text: string };

export interface Situation {
  /** Unset before the first message. */
  session?: Session;
  directory: string;
  worktree?: boolean;
  overrides: OverridesInput;
  images: PromptInput["images"];
  choose: (choices: OverridesInput) => void;
  show: (popup: Popup) => void;
}

type Run = (words: string, at: Situation) => unknown;

const inSession =
  (run: (session: Session, words: string, at: Situation) => unknown): Run =>
  (words, at) => {
    if (!at.session) throw new Error(t.noSession);
    return run(at.session, words, at);
  };

async function prompt(
  text: string,
  { session, directory, worktree, overrides, images }: Situation,
): Promise<void> {
  const prompt = { text, images, overrides };
  if (session)
    return void (await call(
      api.POST("/api/sessions/{session}/prompt", { ...of(session.id), body: { prompt } }),
    ));
  const created = await call(
    api.POST("/api/sessions", { params: { query: { directory } }, body: { prompt, worktree } }),
  );
  if (!created.session) return;
  learn(created.session);
  navigate(sessionPath(created.session.id));
}

/** The commands that act on the page or have a call of their own. The supervisor has the rest. */
const OWN: Record<keyof typeof t.own, [hint: string, run: Run]> = {
  new: ["", () => navigate("/")],
  plan: [
    "[PROMPT]",
    (words, at) => {
      at.choose({ mode: "plan" });
      return words && prompt(words, { ...at, overrides: { ...at.overrides, mode: "plan" } });
    },
  ],
  model: ["[PROVIDER/MODEL]", (model, at) => (model ? at.choose({ model }) : at.show({ kind: "options" }))],
  compact: [
    "",
    inSession(({ id }, _, { overrides }) =>
      call(api.POST("/api/sessions/{session}/compact", { ...of(id), body: { overrides } })),
    ),
  ],
  retry: [
    "",
    inSession(({ id }, _, { overrides }) =>
      call(api.POST("/api/sessions/{session}/resume", { ...of(id), body: { overrides } })),
    ),
  ],
  undo: ["", inSession((_, __, at) => at.show({ kind: "undo" }))],
  redo: ["", inSession((_, __, at) => at.show({ kind: "redo" }))],
  diff: ["", inSession(({ id }) => navigate(sessionPath(id, "changes")))],
  agents: ["", inSession(({ id }) => navigate(sessionPath(id, "agents")))],
  fork: ["", inSession(({ id }) => fork(id))],
  rename: [
    "[TITLE]",
    inSession((session, title) =>
      title ? rename(session.id, title) : managing.set({ action: "rename", session }),
    ),
  ],
};

export const OWN_COMMANDS: Command[] = (Object.keys(OWN) as (keyof typeof OWN)[]).map((name) => ({
  name,
  argument_hint: OWN[name][0],
  description: t.own[name],
  kind: "unspecified",
  origin: "built-in",
}));

export const commandsIn = (directory: string) => ({
  queryKey: ["commands", directory],
  queryFn: async () => {
    const { commands } = await call(api.GET("/api/commands", { params: { query: { directory } } }));
    return [...OWN_COMMANDS, ...commands.filter(({ name }) => !Object.hasOwn(OWN, name))];
  },
});

/** A command's name and its arguments. A message may also start with a path. */
export function parseCommand(line: string): [name: string, words: string] | undefined {
  const [, name, words = ""] = /^\/([^\s/]+)(?:\s(.*))?$/s.exec(line) ?? [];
  return name ? [name, words.trim()] : undefined;
}

export async function submit(line: string, at: Situation): Promise<unknown> {
  const { session, directory, overrides } = at;
  if (/^!(?!\[)\s*\S/.test(line)) {
    const shell = inSession(({ id }, command) =>
      call(api.POST("/api/sessions/{session}/shell", { ...of(id), body: { command, overrides } })),
    );
    return shell(line.slice(1).trim(), at);
  }
  const [name, words = ""] = parseCommand(line) ?? [];
  if (!name) return prompt(line, at);
  if (Object.hasOwn(OWN, name)) return OWN[name as keyof typeof OWN][1](words, at);
  const commands = await queries.fetchQuery(commandsIn(directory));
  const command = commands.find((listed) => listed.name === name);
  if (!command) throw new Error(t.noCommand(name));
  if (command.kind !== "report") return prompt(line, at);
  const body = { session: session?.id, line, overrides };
  const { output } = await call(api.POST("/api/commands/run", { params: { query: { directory } }, body }));
  at.show({ kind: "report", title: `/${name}`, text: output });
}
