import type { Blobs } from "../../spine/blobs.js";
import { messagesOf, newMessages, replyText } from "../models/messages.js";
import { dataOf, type Event, type Events } from "../record/events.js";
import { restoreRequest } from "../record/requests.js";

export interface Message {
  readonly attempt: number;
  /** `system`, `user`, `assistant` or `tool`. */
  readonly role: string;
  readonly text: string;
}

/** Reads what passed between an agent and its model from the record. Each event is indexed once. */
export class Transcripts {
  readonly #byPlace = new Map<string, Event[]>();
  readonly #calls = new Map<number, Events["call.started"]>();
  #read = 0;

  constructor(
    private readonly events: readonly Event[],
    private readonly blobs: Blobs,
  ) {}

  eventsAt(place: string): readonly Event[] {
    this.#catchUp();
    return this.#byPlace.get(place) ?? [];
  }

  at(place: string): Message[] {
    const here = this.eventsAt(place);
    const answered = dataOf(here, "call.ended").flatMap((ended) => {
      const started = this.#calls.get(ended.call);
      return started?.role === "agent" && ended.result === "answered" ? { started, ended } : [];
    });
    return dataOf(here, "attempt.worked").flatMap(({ attempt, prompt, said }) => {
      const calls = answered.filter(({ started }) => started.attempt === attempt);
      // An agent that calls no model of ours has only its prompt and its output.
      const messages =
        calls.length > 0
          ? this.#conversationsIn(calls)
          : [
              { role: "user", text: this.blobs.text(prompt) },
              { role: "assistant", text: this.blobs.text(said) },
            ];
      return messages.map((message) => ({ attempt, ...message }));
    });
  }

  /** Each request gives the messages that the one before did not have, and then its reply. */
  #conversationsIn(calls: readonly { started: Events["call.started"]; ended: Events["call.ended"] }[]) {
    let before: ReturnType<typeof messagesOf> = [];
    return calls.flatMap(({ started, ended }) => {
      const sent = messagesOf(restoreRequest(started.request, this.#calls, this.blobs));
      const added = newMessages(started.request, sent, before);
      before = sent;
      return [...added, { role: "assistant", text: replyText(this.blobs.text(ended.response)) }];
    });
  }

  #catchUp(): void {
    for (const event of this.events.slice(this.#read)) {
      if (event.type === "call.started") this.#calls.set(event.data.call, event.data);
      if (!("place" in event.data)) continue;
      const here = this.#byPlace.get(event.data.place) ?? [];
      this.#byPlace.set(event.data.place, here);
      here.push(event);
    }
    this.#read = this.events.length;
  }
}
