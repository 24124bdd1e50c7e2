import t from "tap";
import { file, imported, judged } from "../support/importing.js";

t.test("a table of answers needs a column for them, whose cells may be empty", async (t) => {
  const { suite } = await imported("qa", file("q.csv", "id,question,answer\na,Peru?,Lima\nb,Norway?,Oslo\n"));
  t.match(await judged(suite, file("a.csv", "id,question,prediction\na,Peru?,Lima\n")), {
    code: 2,
    stderr: /it has no column "answer", "patch" or "messages"/,
  });
  t.equal((await judged(suite, file("a.csv", "ID,Question, Answer\na,Peru?,Lima\nb,Norway?,\n"))).marks, "G.");
});
