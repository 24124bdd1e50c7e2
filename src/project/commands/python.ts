import * as z from "zod";
import { tomlIn } from "../../tasks/pins.js";
import type { Commands, ProjectFiles } from "./project-files.js";

const SIGNS = ["pyproject.toml", "setup.py", "setup.cfg", "pytest.ini", "tox.ini", "conftest.py", "requirements.txt"];

const PYTEST = /^pytest\b/i;

export function pythonCommands(files: ProjectFiles): Commands {
  if (files.has("uv.lock")) return { judge: ".venv/bin/python -m pytest", setup: uvSync(files.text("pyproject.toml")) };
  if (!SIGNS.some((name) => files.has(name))) return {};
  const environment = [".venv", "venv"].find((name) => files.has(`${name}/pyvenv.cfg`));
  if (!environment) return { judge: "python3 -m pytest" };
  const extras = pyprojectIn(files.text("pyproject.toml")).project?.["optional-dependencies"] ?? {};
  const withPytest = Object.keys(extras).filter((name) => extras[name]?.some((each) => PYTEST.test(String(each))));
  const extra = withPytest.find((name) => name.startsWith("test")) ?? withPytest[0];
  const installs = [
    files.has("requirements.txt") && "-r requirements.txt",
    (files.has("pyproject.toml") || files.has("setup.py")) && (extra ? `-e '.[${extra}]'` : "-e ."),
    "pytest",
  ]
    .filter(Boolean)
    .join(" ");
  return {
    judge: `${environment}/bin/python -m pytest`,
    setup: `python3 -m venv ${environment} && ${environment}/bin/pip install ${installs}`,
  };
}

const Requirement = z.union([z.string(), z.object({ "include-group": z.string() })]);
const Lists = z.record(z.string().regex(/^[\w.-]+$/), z.array(Requirement));

const Pyproject = z
  .object({
    project: z.object({ dependencies: z.array(z.string()), "optional-dependencies": Lists }).partial(),
    "dependency-groups": Lists,
    tool: z
      .object({
        uv: z
          .object({
            workspace: z.unknown(),
            "default-groups": z.union([z.literal("all"), z.array(z.string())]),
            "dev-dependencies": z.array(z.string()),
          })
          .partial(),
      })
      .partial(),
  })
  .partial();

/** The `uv sync` command, with the group or extra that holds pytest if uv would not install that by default. */
function uvSync(text: string): string {
  const { project, "dependency-groups": groups = {}, tool: { uv = {} } = {} } = pyprojectIn(text);
  const hasPytest = (list: z.infer<typeof Requirement>[] = [], seen: string[] = []): boolean =>
    list.some((each) => {
      if (typeof each === "string") return PYTEST.test(each);
      const name = each["include-group"];
      return !seen.includes(name) && hasPytest(groups[name], [...seen, name]);
    });
  const defaults = uv["default-groups"] === "all" ? Object.keys(groups) : (uv["default-groups"] ?? ["dev"]);
  const installed = [project?.dependencies, uv["dev-dependencies"], ...defaults.map((name) => groups[name])];
  const choices = [
    ...Object.entries(groups).map(([name, list]) => ({ flag: `--group ${name}`, list })),
    ...Object.entries(project?.["optional-dependencies"] ?? {}).map(([name, list]) => ({
      flag: `--extra ${name}`,
      list,
    })),
  ];
  const needed = installed.some((list) => hasPytest(list)) ? undefined : choices.find(({ list }) => hasPytest(list));
  return ["uv sync --frozen", uv.workspace !== undefined && "--all-packages", needed?.flag].filter(Boolean).join(" ");
}

/** uv itself will say what is wrong with a broken one. */
function pyprojectIn(text: string): z.infer<typeof Pyproject> {
  return Pyproject.safeParse(tomlIn(text)).data ?? {};
}
