import { homedir } from "node:os";
import { join } from "node:path";
import { type Borrower, canBeShown, type Loan } from "./loan.js";

export function uvLoan(borrower: Borrower): Loan {
  const { room, hasNetwork } = borrower;
  if (room.checkout.named("uv.lock").length === 0) return {};
  const data = process.env.XDG_DATA_HOME ?? join(homedir(), ".local/share");
  const pythons = process.env.UV_PYTHON_INSTALL_DIR ?? join(data, "uv/python");
  // A virtual environment that a set-up makes must link to a Python that still exists once the set-up's home is
  // removed.
  const lendsPythons = canBeShown(pythons, borrower);
  return {
    shown: lendsPythons ? [pythons] : [],
    variables: {
      ...(lendsPythons && { UV_PYTHON_INSTALL_DIR: pythons }),
      // "uv run" takes the new file times of a copy for a change, and would build the project again.
      ...(!hasNetwork && { UV_NO_SYNC: "1" }),
    },
  };
}
