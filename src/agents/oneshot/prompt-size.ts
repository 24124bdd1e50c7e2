import { type TaskSettings, takesReply } from "../../tasks/task.js";

/**
 * The most characters of workspace files in one request. There is no limit if the reply is the answer, as the files are
 * then the question.
 */
export const maxFileTextFor = (settings: TaskSettings): number => (takesReply(settings) ? Infinity : 48_000);
