import type { Question } from "../chat/messages";
import type { AskRequest, AskResponse } from "../server/protocol";

/** Ids are unique across sessions, so that a late click can never answer another question. */
let lastId = 0;

/** The server's questions that wait for the user, oldest first. */
export class Questions {
  readonly #waiting = new Map<number, [Question, (answer: AskResponse) => void]>();

  constructor(private readonly onChange: () => void) {}

  get first(): Question | undefined {
    const [entry] = this.#waiting.values();
    return entry?.[0];
  }

  ask(request: AskRequest): Promise<AskResponse> {
    const id = ++lastId;
    return new Promise((resolve) => {
      this.#waiting.set(id, [{ ...request, id }, resolve]);
      this.onChange();
    });
  }

  answer(id: number, answer: AskResponse): void {
    this.#waiting.get(id)?.[1](answer);
    this.#waiting.delete(id);
    this.onChange();
  }

  expire(hasExpired: (question: Question) => boolean): void {
    for (const [id, [question]] of this.#waiting) {
      if (hasExpired(question)) this.answer(id, { choice: "refuse" });
    }
  }
}
