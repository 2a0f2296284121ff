import { QueryClientProvider } from "@tanstack/react-query";
import { createRoot } from "react-dom/client";
import { queries } from "./api/client";
import { followSessions } from "./api/sessions";
import { App } from "./shell/App";
import { watchForNews } from "./shell/notifications";
import { applyTheme } from "./shell/theme";
import "./style.css";
import { language } from "./text/language";

document.documentElement.lang = language;
applyTheme();
watchForNews();
followSessions();

createRoot(document.getElementById("root") as HTMLElement).render(
  <QueryClientProvider client={queries}>
    <App />
  </QueryClientProvider>,
);
