import { Hand } from "lucide-react";
import { useState } from "react";
import { Link } from "wouter";
import { useQuestions, useSessions } from "../../api/sessions";
import { sessionPath } from "../../shell/address";
import { basename } from "../../text/units";
import { Button, Empty, Loading, Page } from "../../ui";
import { QuestionCard } from "./QuestionCard";
import { nameOf } from "./wording";
import { t } from "./strings";

const STEP = 20;

export default function Approvals() {
  const [questions, sessions] = [useQuestions(), useSessions()];
  const [limit, setLimit] = useState(STEP);
  if (!questions) return <Loading />;
  const trees = [...Map.groupBy(questions.slice(0, limit), (question) => question.top)];
  const order = trees.flatMap(([, asked]) => asked);
  return (
    <Page title={t.title} about={t.about}>
      {questions.length === 0 && (
        <Empty icon={Hand} title={t.empty}>
          {t.emptyAbout}
        </Empty>
      )}
      {trees.map(([id, asked]) => {
        const top = sessions?.get(id);
        return (
          <section key={id} className="flex flex-col gap-2">
            <h2 className="flex items-baseline gap-2">
              <Link href={sessionPath(id)} className="truncate py-0.5 font-medium hover:underline">
                {top?.title || id}
              </Link>
              <span className="max-w-1/3 shrink-0 truncate text-xs text-muted">
                {top && basename(top.checkout || top.workspace)}
              </span>
            </h2>
            {asked.map((question) => (
              <QuestionCard
                key={nameOf(question)}
                question={question}
                named={question.session !== id}
                place={order.indexOf(question)}
              />
            ))}
          </section>
        );
      })}
      {questions.length > limit && (
        <Button className="self-center" onClick={() => setLimit(limit + STEP)}>
          {t.more(Math.min(STEP, questions.length - limit))}
        </Button>
      )}
    </Page>
  );
}
