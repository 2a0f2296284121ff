import { FlaskConical } from "lucide-react";
import { Link } from "wouter";
import type { VerifyCompleted } from "../../api/schema";
import { exact, printed } from "../../text/clean";
import { Code } from "../../ui";
import { Disclosure } from "../transcript/Disclosure";
import { CheckBadge } from "../transcript/TaskBatch";
import { mcpPath } from "./address";
import { t } from "./strings";

/** The name of the server, if a check is the forge's trial of one. */
export const triedBy = (command: string): string | undefined => /^stell:trial (\S+)$/.exec(command)?.[1];

/** A trial in a transcript. One that has passed leads to the draft that it has left. */
export function Trial({ name, check: { verdict, output } }: { name: string; check: VerifyCompleted }) {
  return (
    <>
      <Disclosure
        code
        open={verdict !== "fail"}
        icon={FlaskConical}
        label={t.trial}
        detail={name}
        marks={<CheckBadge verdict={verdict} />}
      >
        {() => <Code wrap text={exact(printed(output)).trimEnd()} className="max-h-80" />}
      </Disclosure>
      {verdict === "pass" && (
        <p className="py-1 wrap-anywhere md:ml-5.5">
          {t.passed}{" "}
          <Link href={mcpPath({ draft: name })} className="link font-medium">
            {t.reviewNamed(name)}
          </Link>
        </p>
      )}
    </>
  );
}
