import type { SessionState } from "../src/chat/messages";
import { Announcer } from "./announcer";
import { Composer } from "./composer/composer";
import { Queue } from "./composer/queue";
import { Footer } from "./footer";
import { ModelQuestionCard } from "./model-question";
import { DraftBar, Tasks, Todos } from "./panels";
import { QuestionCard } from "./question";
import { ResourceMeters } from "./resources";
import { state } from "./store";
import { Tabs } from "./tabs";
import { Transcript } from "./transcript/transcript";
import { ProblemPage } from "./welcome";

export function App() {
  const { problem, session, tabs } = state.value;
  if (problem) return <ProblemPage problem={problem} />;
  return (
    <main>
      {session && tabs.length > 1 && <Tabs tabs={tabs} current={session.id} />}
      {session ? <Transcript key={session.id} session={session} /> : <Starting />}
      <div class="dock">
        {session && <Pending session={session} />}
        <Composer session={session} />
        <Footer session={session} />
        {session && !session.question && <ResourceMeters session={session} />}
      </div>
      <Announcer session={session} />
    </main>
  );
}

/** A question replaces the panels, but a sub-agent's keeps the task list so it can be stopped. */
function Pending({ session }: { session: SessionState }) {
  const { question, todos, tasks } = session;
  const Card = question?.kind === "model" ? ModelQuestionCard : QuestionCard;
  return (
    <>
      {question && <Card key={question.id} question={question} />}
      <div class="panels">
        {!question && <Todos todos={todos} />}
        {(!question || question.taskId !== undefined) && <Tasks tasks={tasks} />}
        {!question && <DraftBar session={session} />}
        <Queue queued={session.queued} />
      </div>
    </>
  );
}

function Starting() {
  return <p class="page muted">Starting Galley…</p>;
}
