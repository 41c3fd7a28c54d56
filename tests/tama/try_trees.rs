//! Where the trees of `tama try` and of formatters are, and the packages that a tried tree gets.

use crate::support::{Session, World};

fn tree_of(session: &Session<'_>) -> std::path::PathBuf {
    session
        .sh("tama try -- pwd")
        .succeeds()
        .stdout
        .trim()
        .into()
}

/// The files called `name` that a tool would find in the checkout.
fn copies(world: &World, name: &str) -> String {
    world
        .sh(&format!(
            "find -L . -name .git -prune -o -name {name} -print"
        ))
        .stdout
}

#[test]
fn no_second_tree_is_in_the_checkout_during_a_try_or_after_a_formatter() {
    let formatter = r#"[{"extension": "js", "argv": ["sh", "-c", "echo $PWD $(ls -i kept) >>$HOME/runs; cat $0"]}]"#;
    let world = World::with(&[
        (".tama/formatters.json", formatter),
        ("a.js", "1\n"),
        ("kept", ""),
    ]);
    let a = world.session("a");
    a.write("a.js", "2\n").succeeds();
    let during = a.sh("tama try -- find $PWD -name .git -prune -o -name a.js -print");
    let only = format!("{}/a.js\n", world.repo.display());
    assert_eq!(during.succeeds().stdout, only);
    a.sh("tama commit -m Two").succeeds().says("earned a point");
    assert_eq!(copies(&world, "a.js"), "./a.js\n");

    let runs = world.read(world.home.join("runs"));
    let runs: Vec<&str> = runs.lines().collect();
    assert!(
        runs.len() > 1 && runs.iter().all(|run| *run == runs[0]),
        "the tree is reused: {runs:?}"
    );
    assert!(runs[0].contains("/repo/.build/tama/formatters "));
}

#[test]
fn a_formatters_tree_that_cannot_be_parked_is_removed() {
    let formatter = r#"[{"extension": "js", "argv": ["cat"]}]"#;
    let world = World::with(&[(".tama/formatters.json", formatter), ("a.js", "1\n")]);
    world.git("worktree add -q ../linked");
    world.sh("cd ../linked && rm -rf ../repo/.git/worktrees/linked/tama && touch ../repo/.git/worktrees/linked/tama && tama doctor").says("formatters: ok");
    assert!(world.dir.join("linked/.build/tama").exists());
    assert!(!world.dir.join("linked/.build/tama/formatters").exists());
}

#[test]
fn trees_left_in_the_checkout_go_at_the_next_install_commit_or_try() {
    let world = World::with(&[("a.js", "1\n")]);
    for command in [
        "tama install --agent claude",
        "git commit -q --allow-empty -m More",
        "tama try --clean -- true",
    ] {
        world.write(".build/tama/.gitignore", "*\n");
        world.write(".build/tama/try-0123456789ab/a.js", "old\n");
        world.write(".build/tama/formatters/a.js", "old\n");
        world.sh(command).succeeds();
        assert_eq!(copies(&world, "a.js"), "./a.js\n", "after {command}");
    }
}

#[test]
fn a_tree_goes_when_its_session_is_forgotten_or_has_ended_and_another_needs_one() {
    let world = World::with(&[("a.txt", "")]);
    let [a, b, c] = ["a", "b", "c"].map(|id| world.session(id));
    let (of_a, of_b) = (tree_of(&a), tree_of(&b));
    a.end("other");
    world.git("commit -q --allow-empty -m One");
    assert!(of_a.exists());
    let of_c = tree_of(&c);
    assert_eq!([of_a.exists(), of_b.exists()], [false, true]);

    b.end("other");
    world.sh("git config tama.keepDays 0 && rm .git/tama/tidied && git commit -q --allow-empty -m Two").succeeds();
    assert_eq!([of_b.exists(), of_c.exists()], [false, true]);
    world.sh("tama uninstall").succeeds();
    assert!(!of_c.exists());
}

#[test]
fn private_files_keep_their_mode() {
    let world = World::with(&[("key", "k\n"), ("sub/later", "l\n")]);
    let a = world.session("a");
    let modes = || {
        a.sh(r#"tama try -- perl -e 'printf "%o\n", (stat)[2] & 0777 for @ARGV' key sub/later new"#)
            .succeeds()
            .stdout
            .clone()
    };
    world.sh("chmod 600 key && chmod 644 sub/later").succeeds();
    a.sh("umask 077 && echo n >new && chmod +x new").succeeds();
    assert_eq!(modes(), "600\n644\n700\n");
    world.sh("chmod 640 key && chmod 600 sub/later").succeeds();
    assert_eq!(modes(), "640\n600\n700\n");
    a.sh("tama try -- chmod 644 sub/later").succeeds();
    assert_eq!(modes(), "640\n600\n700\n");
}

#[test]
fn packages_lead_to_the_tried_code_and_no_command_changes_the_checkouts() {
    let world = World::with(&[
        (".gitignore", "node_modules\n"),
        ("web/lib/code", "committed\n"),
    ]);
    world.write("web/node_modules/dep/index", "dep\n");
    world.script(
        "web/node_modules/.bin/tool",
        &format!("cat {}/web/lib/code", world.repo.display()),
    );
    world
        .sh("cd web/node_modules && ln -s ../lib relative && ln -s $(realpath ../lib) absolute")
        .succeeds();
    world.write("web/lib/code", "live\n");
    let a = world.session("a");
    let read = "PATH=$PWD/web/node_modules/.bin:$PATH tama try -- sh -c 'tool; cd web/node_modules; cat relative/code absolute/code dep/*'";
    let expected = "committed\ncommitted\ncommitted\ndep\n";
    assert_eq!(a.sh(read).succeeds().stdout, expected);

    let packages = || {
        world
            .sh("ls -lRA --full-time web; cat web/lib/code web/node_modules/dep/*")
            .stdout
    };
    let before = packages();
    for damage in [
        "echo bad >dep/index; echo bad >dep/new; echo bad >absolute/code",
        "rm -r dep/ .bin/*",
    ] {
        a.sh(&format!(
            "tama try -- sh -c 'cd web/node_modules; {damage}'"
        ))
        .succeeds();
        assert_eq!(packages(), before);
        assert_eq!(a.sh(read).succeeds().stdout, expected);
    }
    world.write("web/node_modules/dep/index", "new\n");
    assert_eq!(a.sh(read).succeeds().stdout, expected.replace("dep", "new"));
}

#[test]
fn symlinks_to_the_checkout_and_to_a_virtualenv_do_not_lead_out_of_the_tree() {
    let world = World::with(&[(".gitignore", ".venv\n")]);
    world.write("../venv/pyvenv.cfg", "");
    world.script(
        "../venv/bin/install",
        &format!("touch {}/venv/package", world.dir.display()),
    );
    world
        .sh("ln -s ../venv .venv && ln -s repo ../alias")
        .succeeds();
    world.sh("cd ../alias && PATH=$PWD/.venv/bin:$PATH tama try --clean -- sh -c 'install && test -e .venv/package'").succeeds();
    assert!(!world.dir.join("venv/package").exists());
}

#[test]
fn the_tree_is_not_put_in_a_cache_that_the_checkout_contains() {
    let world = World::with(&[("a.txt", "")]);
    world
        .sh("XDG_CACHE_HOME=$PWD/cache TMPDIR=$HOME tama try --clean -- pwd")
        .succeeds()
        .says("/home/tama-try-");
    world
        .sh("XDG_CACHE_HOME=$PWD/cache TMPDIR=$PWD tama try --clean -- pwd")
        .is_refused("Set XDG_CACHE_HOME");
    assert_eq!(world.status(), "");
}

#[test]
#[ignore = "needs bubblewrap"]
fn try_works_in_a_sandbox_that_can_write_only_working_files_and_a_temporary_folder() {
    let world = World::with(&[(".gitignore", "node_modules\n"), ("a.txt", "a\n")]);
    world.write("node_modules/dep", "dep\n");
    let a = world.session("a");
    tree_of(&a);
    a.write("a.txt", "A's\n").succeeds();
    let sandbox = "mkdir ../tmp; export TMPDIR=$(realpath ../tmp); bwrap --ro-bind / / --dev /dev --bind $PWD $PWD \
        --ro-bind $PWD/.git $PWD/.git --bind $TMPDIR $TMPDIR";
    let tried = a.unhooked(&format!(
        "{sandbox} tama try -- sh -c 'cat a.txt node_modules/dep; pwd'"
    ));
    tried.succeeds().says("A's\ndep\n").says("/tmp/tama-try-");
    assert_eq!(copies(&world, "a.txt"), "./a.txt\n");
}

/// A workspace whose `app` passes its test and its type check only with the session's edit of `lib`.
fn tries_a_workspace(install: &str, dependency: &str, run: &str) {
    let app = format!(
        r#"{{"name": "app", "type": "module", "dependencies": {{"lib": "{dependency}"}}}}"#
    );
    let test = "import { expect, test } from 'vitest';\nimport { n } from 'lib';\ntest('n', () => expect(n).toBe(2));\n";
    let world = World::with(&[
        (".gitignore", "node_modules\n*lock*\n"),
        (
            "package.json",
            r#"{"private": true, "workspaces": ["lib", "app"], "devDependencies": {"vitest": "3.2.4", "vite": "6.3.5", "typescript": "5.9.3"}}"#,
        ),
        ("pnpm-workspace.yaml", "packages: [lib, app]\n"),
        (
            "lib/package.json",
            r#"{"name": "lib", "version": "1.0.0", "type": "module", "exports": "./index.ts"}"#,
        ),
        ("lib/index.ts", "export const n = 1;\n"),
        ("app/package.json", &app),
        ("app/n.test.ts", test),
        (
            "app/typed.ts",
            "import { n } from 'lib';\nexport const two: 2 = n;\n",
        ),
    ]);
    install_packages(&world, install);
    let a = world.session("a");
    a.write("lib/index.ts", "export const n = 2;\n").succeeds();
    let check = format!(
        "sh -c '{run} tsc --noEmit --module nodenext app/typed.ts; NO_COLOR=1 {run} vitest run'"
    );
    a.sh(&format!("tama try -- {check}"))
        .succeeds()
        .says("1 passed (1)")
        .omits("TS2322");
    a.sh(&format!("tama try --clean -- {check}"))
        .exits(1)
        .says("TS2322")
        .says("1 failed (1)");
    world.sh(&check).succeeds().says("1 passed (1)");
}

/// Runs `script` with the real environment, which says where the package registries are.
fn install_packages(world: &World, script: &str) {
    let mut command = std::process::Command::new("sh");
    let output = command
        .args(["-c", script])
        .current_dir(&world.repo)
        .output();
    crate::support::Outcome::from(output.unwrap()).succeeds();
}

#[test]
#[ignore = "needs npm and its registry"]
fn an_npm_workspace_runs_the_tried_code() {
    tries_a_workspace("npm install --no-audit --no-fund", "*", "npx --no --");
}

#[test]
#[ignore = "needs pnpm and the npm registry"]
fn a_pnpm_workspace_runs_the_tried_code() {
    tries_a_workspace("pnpm install", "workspace:*", "pnpm");
}

#[test]
#[ignore = "needs Python and its registry"]
fn an_editable_install_runs_the_tried_code() {
    let project = "[project]\nname = 'sums'\nversion = '1'\n";
    // setuptools installs a path for the first layout, and an import hook for the second.
    for (package, environment) in [("src/sums", ".venv"), ("sums", "../venv")] {
        let module = format!("{package}/__init__.py");
        let world = World::with(&[
            (".gitignore", "*.egg-info\n__pycache__\n"),
            ("pyproject.toml", project),
            (&module, "n = 1\n"),
            (
                "tests/test_n.py",
                "import sums\ndef test_n(): assert sums.n == 2\n",
            ),
        ]);
        install_packages(
            &world,
            &format!(
                "python3 -m venv {environment} && {environment}/bin/pip install -q -e . pytest"
            ),
        );
        let a = world.session("a");
        a.write(&module, "n = 1 + 1\n").succeeds();
        let activate = format!(". {environment}/bin/activate");
        a.sh(&format!("{activate} && tama try -- pytest"))
            .succeeds()
            .says("1 passed");
        a.sh(&format!("{activate} && tama try --clean -- pytest"))
            .exits(1)
            .says("1 failed");
        if environment == ".venv" {
            a.sh("tama try --clean -- .venv/bin/python -I -m pytest")
                .exits(1)
                .says("1 failed");
            a.sh("tama try -- .venv/bin/pip uninstall -qy pytest sums")
                .succeeds();
        }
        world
            .sh(&format!("{activate} && pytest"))
            .succeeds()
            .says("1 passed");
    }
}
