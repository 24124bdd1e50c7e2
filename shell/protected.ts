/** The default protections, as globs. */

export const TEST_FILES = [
  "**/{test,tests,__tests__,spec,testdata,__snapshots__,golden}/**",
  "**/*{.test,.spec,.tests,_test,_tests,-test,_spec}.*",
  "**/{test_,test-}*.*",
  "**/{test,tests}.*",
  "**/*{Test,Tests}.{java,kt,cs,php,scala,swift}",
  "**/*.{snap,bats,golden,expected}",
  "**/expected{,/**,.*,_*,-*}",
];

/** What decides which program the judge's command launches, and what that loads before the tests. */
export const LAUNCH_FILES = [
  // Package managers and build tools
  "**/{package.json,package-lock.json,npm-shrinkwrap.json,yarn.lock,pnpm-lock.yaml,pnpm-workspace.yaml,bun.lock,bun.lockb}",
  "**/{.npmrc,.yarnrc,.yarnrc.yml,.pnpmfile.*,.pnp.*,bunfig.toml,deno.json,deno.jsonc,turbo.json,nx.json}",
  "**/{pyproject.toml,setup.py,setup.cfg,requirements*.txt,Pipfile,Pipfile.lock,poetry.lock,uv.lock,uv.toml}",
  "**/{Cargo.toml,Cargo.lock,build.rs,rust-toolchain,rust-toolchain.toml,go.mod,go.sum,go.work}",
  "**/{pom.xml,*.gradle,*.gradle.kts,gradlew,mvnw,Gemfile,Gemfile.lock,Rakefile,composer.json,composer.lock}",
  "**/{Makefile,makefile,GNUmakefile,*.mk,justfile,Justfile,Taskfile.yml,CMakeLists.txt}",
  "**/ralph.json",
  // Runners
  "**/{jest,vitest,vite,babel,ava,karma,playwright,cypress,node}.{config,conf,workspace,setup}.*",
  "**/{.mocharc*,.taprc,.babelrc*,.swcrc,.nycrc*,.c8rc*,tsconfig*.json,.rspec,phpunit.xml*}",
  "**/{pytest.ini,.pytest.ini,pytest.toml,.pytest.toml,tox.ini,noxfile.py,.coveragerc}",
  // Dependency folders and version managers
  "**/{node_modules,.venv,venv,site-packages,vendor,.yarn,.cargo,.mvn,.bundle}{,/**}",
  "**/{.nvmrc,.node-version,.python-version,.tool-versions}",
  // Start-up hooks
  "**/{conftest.py,sitecustomize.py,usercustomize.py,*.pth,setupTests.*,.env,.envrc}",
  "**/{__mocks__,*.dist-info,*.egg-info}/**",
  // Where judges write their results
  "**/{junit*.xml,TEST-*.xml,reward.txt,reward.json,test-results/**}",
];

/** Python looks beside the script, or in the working folder, first: a new module of such a name replaces the runner's. */
export const PYTHON_SHADOWS = new Set(
  `pytest _pytest pluggy iniconfig packaging pygments py unittest doctest nose coverage
  argparse ast bdb bisect collections contextlib copy dataclasses datetime decimal difflib dis enum fnmatch
  fractions functools gettext glob heapq importlib inspect json keyword linecache locale logging math numbers
  opcode operator pathlib pdb platform pprint random re reprlib runpy shlex shutil signal string struct
  subprocess tempfile textwrap threading token tokenize traceback types typing uuid warnings weakref xml`.split(/\s+/),
);
