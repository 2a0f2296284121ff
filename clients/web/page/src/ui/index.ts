export { Badge, StateBadge, StateIcon, TINT, type Tone } from "./Badge";
export { Button, IconButton } from "./Button";
export { Code, CopyButton, Highlighted, languageOf } from "./Code";
export { Confirm, Dialog } from "./Dialog";
export { Markdown } from "./Markdown";
export { Page } from "./Page";
export { Empty, ErrorNote, Failure, Loaded, Loading, Note } from "./States";
export { Tabs } from "./Tabs";
export { toast } from "./Toasts";
