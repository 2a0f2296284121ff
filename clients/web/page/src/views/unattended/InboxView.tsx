import { Inbox } from "lucide-react";
import type { ReactNode } from "react";
import type { InboxItem, Question } from "../../api/schema";
import { useQuestions } from "../../api/sessions";
import { isDenied, useInbox } from "../../api/unattended";
import { useNow } from "../../shell/clock";
import { Empty, ErrorNote, Loaded, Note, Page } from "../../ui";
import { QuestionCard } from "../approvals/QuestionCard";
import { nameOf } from "../approvals/wording";
import { Warnings } from "../parts/Facts";
import { Portions } from "../parts/Portions";
import { Counted, Rows } from "../parts/Rows";
import { InboxRow } from "./InboxRow";
import { Countdown } from "./Parts";
import { t } from "./strings";

const KINDS = ["goal", "schedule", "branch", "memory"] as const;
const PORTION = 20;

function Group({ title, count, children }: { title: string; count: number; children: ReactNode }) {
  return (
    count > 0 && (
      <section aria-label={title} className="flex flex-col gap-2">
        <h2 className="flex items-baseline gap-2 font-medium">
          <Counted label={title} count={count} />
        </h2>
        {children}
      </section>
    )
  );
}

/** They come from their own list, so one that is answered leaves at once. The inbox adds their deadlines. */
function Questions({ questions, items }: { questions: readonly Question[]; items: InboxItem[] }) {
  const deadlines = new Map(items.map(({ question, deadline }) => [question && nameOf(question), deadline]));
  const card = (question: Question, place: number) => {
    const deadline = deadlines.get(nameOf(question));
    return (
      <div key={nameOf(question)} className="flex flex-col gap-1">
        <QuestionCard named question={question} place={place} />
        {/* Its room is kept, so that no card moves when a deadline comes in. */}
        <p className="h-4 px-3.5 text-xs">{deadline && <Countdown time={deadline} words={t.deniedIn} />}</p>
      </div>
    );
  };
  return (
    <Group title={t.kinds.question} count={questions.length}>
      <Portions items={questions} size={PORTION}>
        {(shown) => shown.map(card)}
      </Portions>
    </Group>
  );
}

function Others({ items }: { items: InboxItem[] }) {
  const now = useNow(30_000);
  return KINDS.map((kind) => {
    const members = items.filter((item) => item.kind === kind);
    return (
      <Group key={kind} title={t.kinds[kind]} count={members.length}>
        <Portions items={members} size={PORTION}>
          {(shown) => (
            <Rows>
              {shown.map((item) => (
                <InboxRow key={`${item.directory}/${item.id}`} item={item} now={now} />
              ))}
            </Rows>
          )}
        </Portions>
      </Group>
    );
  });
}

export default function InboxView() {
  const [query, questions] = [useInbox(), useQuestions() ?? []];
  return (
    <Page title={t.inbox} about={t.inboxAbout}>
      <Questions questions={questions} items={query.data?.items ?? []} />
      {isDenied(query.error) ? (
        <Note tone="neutral">{t.onlyQuestions}</Note>
      ) : (
        <Loaded query={query}>
          {({ items, warnings }) => (
            <>
              {query.error && <ErrorNote error={query.error} />}
              <Warnings warnings={warnings} />
              <Others items={items} />
              {questions.length === 0 && items.every(({ kind }) => kind === "question") && (
                <Empty icon={Inbox} title={t.emptyInbox}>
                  {t.emptyInboxAbout}
                </Empty>
              )}
            </>
          )}
        </Loaded>
      )}
    </Page>
  );
}
