import { type TaskSettings, takesReply } from "../../tasks/task.js";

/** How much of the workspace one request shows, in characters. Where the reply is the answer, all of it is the question. */
export const maxFileTextFor = (settings: TaskSettings): number => (takesReply(settings) ? Infinity : 48_000);
