use std::fs;

use camino::{Utf8Path, Utf8PathBuf};
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{Config, RngSeed};

use super::{Action, MAX_LENGTH, Plan, Reader, UNKNOWN, read, read_script};

const FILES: &[(&str, &str)] = &[
    (".git/HEAD", ""),
    ("a.txt", ""),
    ("b.txt", ""),
    ("Cargo.toml", "[workspace]\n"),
    (
        "build/Makefile",
        "OUT := gen\nall: $(OUT)/a.c app\n.PHONY: all\n$(OUT)/%.c: %.y\n\t@yacc -o $@ $<\napp: main.c\n\tcc main.c $(shell pkg-config x)\nfmt:\n\tgofmt -w .\n\tgit stash\nclean:\n\trm -rf $(OUT) ../src/part\nloop: loop\n\t$(MAKE) loop\n",
    ),
    ("build/main.c", ""),
    ("build/a.y", ""),
    (
        "web/tsconfig.json",
        r#"{"compilerOptions": {"rootDir": "src", "outDir": "lib"}}"#,
    ),
    (
        "orm.config.ts",
        "export default { schema: 'a.txt', out: './src/part' };\n",
    ),
    (
        "justfile",
        "out := 'b.txt'\ntest:\n  cargo test --locked\ngen kind='x': test\n  sort a.txt > {{ out }}\n",
    ),
    (
        "tools/gen.sh",
        "#!/bin/sh\ncd \"$(dirname \"$0\")/..\"\nconvert a.txt > b.txt\n",
    ),
    (
        "tools/tasks.sh",
        "#!/bin/sh\ncase $1 in fmt) gofmt -w . ;; test) go test ;; esac\n",
    ),
    (
        "tools/gen.py",
        "OUT_DIR = 'src/part'\ntext = open('a.txt').read()\nopen('b.txt', 'w').write_all(load('Cargo.toml'))\nlog.write('a.txt')\n",
    ),
    ("member/Cargo.toml", "[package]\n"),
    ("src/lib.rs", ""),
    ("src/part.rs", ""),
    ("src/part/inner.rs", ""),
    (
        "web/package.json",
        r#"{"scripts": {"format": "prettier --write a.js"}}"#,
    ),
    (
        "fix.patch",
        "diff --git a/a.txt b/a.txt\n--- a/a.txt\n+++ b/a.txt\n--- a/gone.txt\t2020\n+++ /dev/null\n",
    ),
];

struct Project {
    root: Utf8PathBuf,
    _scratch: tempfile::TempDir,
}

impl Project {
    fn new() -> Self {
        let scratch = tempfile::tempdir().unwrap();
        let root = Utf8Path::from_path(scratch.path()).unwrap().to_owned();
        for (path, text) in FILES {
            fs::create_dir_all(root.join(path).parent().unwrap()).unwrap();
            fs::write(root.join(path), text).unwrap();
        }
        Self {
            root,
            _scratch: scratch,
        }
    }

    /// A command that ends in `# on a Mac` is read as it is there, and any other as on Linux.
    fn plan(&self, command: &str) -> String {
        let mut reader = Reader::new(&self.root, Some("/home/me".into()));
        reader.has_bsd_tools = command.ends_with("# on a Mac");
        reader.follow_script(command, UNKNOWN);
        self.describe(&reader.into_plan())
    }

    /// `plan` in the notation of the fixture, with paths relative to the project.
    fn describe(&self, plan: &Plan) -> String {
        let describe = |action: &Action| match action {
            Action::Writes(path) => format!("writes {path}"),
            Action::Replaces(path) => format!("replaces {path}"),
            Action::MayWrite(path) => format!("names {path}"),
            Action::SyncsLockFile { path, .. } => format!("syncs {path}"),
            Action::RunsRustfmt(files) => {
                format!("formats {} {}", files.root, files.patterns.join(" "))
            }
            Action::BulkEdits(files) | Action::Fixes(files) => {
                format!("rewrites {} {}", files.root, files.patterns.join(" "))
                    .trim_end()
                    .into()
            }
            Action::Git { directory, op } => format!("git {directory} {op:?}"),
            Action::Claims { claim, .. } => format!("claims {claim:?}"),
            Action::TamaCommit { directory } => format!("tama commit {directory}"),
            Action::UpdatesSnapshots => "updates".to_owned(),
            Action::UnknownEffect => "runs".to_owned(),
        };
        let mut actions: Vec<String> = plan.actions.iter().map(describe).collect();
        if plan.has_background_job {
            actions.push("detaches".to_owned());
        }
        actions
            .join("; ")
            .replace(&format!("{}/", self.root), "")
            .replace(self.root.as_str(), ".")
    }
}

/// Each command in the fixture, with its expected plan.
fn cases() -> Vec<(&'static str, &'static str)> {
    let cases = include_str!("../../tests/fixtures/shell-plans.txt")
        .split("\n$ ")
        .skip(1);
    let cases = cases.map(|case| case.split_once("\n=").unwrap());
    cases
        .map(|(command, rest)| (command, rest.lines().next().unwrap_or("").trim()))
        .collect()
}

#[test]
fn each_listed_command_has_its_plan() {
    let project = Project::new();
    let mut wrong = String::new();
    for (command, expected) in cases() {
        let plan = project.plan(command);
        if plan != expected {
            wrong += &format!("$ {command}\nexpected: {expected}\n   found: {plan}\n\n");
        }
    }
    assert!(wrong.is_empty(), "{wrong}");
}

#[test]
fn a_script_names_its_literals_and_not_its_comments() {
    let project = Project::new();
    let plan = read_script(
        "// it's 'b.txt'\nawait write(\"a.txt\", 'it\\'s'); await write('new.md')",
        &project.root,
    );
    assert_eq!(project.describe(&plan), "names a.txt; names new.md; runs");
}

#[test]
fn a_large_here_document_is_still_read() {
    let command = format!(
        "cat > a.txt <<'EOF'\n{}EOF",
        "it's a \"line\" $(of prose\n".repeat(100_000)
    );
    assert_eq!(Project::new().plan(&command), "writes a.txt");
}

#[test]
fn past_a_limit_the_plan_is_only_that_something_runs() {
    let project = Project::new();
    let nest = |open: &str, close: &str| format!("{}ls{}", open.repeat(2000), close.repeat(2000));
    for excess in [
        "x".repeat(MAX_LENGTH),
        "ls;".repeat(30_000),
        ")".repeat(60_000),
        nest("( ", " )"),
        nest("$(", ")"),
        nest("{ ", "; }"),
        nest("if :; then ", "; fi"),
        nest("nice ", ""),
        format!("touch {}", "{a,b}".repeat(40)),
        format!("x=x; {}", "x=$x$x; ".repeat(60)),
        "f() { f; f; }; f".to_owned(),
        "for a in {1..999}; do for b in {1..999}; do :; done; done".to_owned(),
    ] {
        assert_eq!(
            project.plan(&format!("rm a.txt; {excess}")),
            "runs",
            "{excess:.40}"
        );
    }
}

#[test]
fn a_recursive_glob_over_too_many_folders_is_a_bulk_edit() {
    let project = Project::new();
    for number in 0..600 {
        fs::create_dir(project.root.join(format!("web/{number}"))).unwrap();
    }
    assert_eq!(
        project.plan("rm web/**/*.js a.txt"),
        "rewrites web *.js; replaces a.txt"
    );
}

/// Random runs of shell syntax, most of them invalid.
fn fragments() -> impl Strategy<Value = String> {
    let syntax = "' \" ` \\ $ $( ${ $(( $' ( ) (( { } , .. [ ] [[ < > << <<< <( >& & && | || ; ;; # ~ * ** ! / (.N) (a|b) :r = - -- -c -i \
                  EOF a.txt é \0 \u{f0000} \u{f0001} \n \t \r rm git stash for do done case in eval xargs python";
    let fragments: Vec<&str> = syntax.split(' ').chain([" "; 12]).collect();
    prop::collection::vec(select(fragments), 0..24).prop_map(|fragments| fragments.concat())
}

proptest! {
    #![proptest_config(Config { cases: 1000, rng_seed: RngSeed::Fixed(4), failure_persistence: None, ..Config::default() })]

    #[test]
    fn any_text_gives_a_plan_of_absolute_paths(
        (command, _) in select(cases()), at: Index, cut in 0..8_usize, noise in fragments(), arbitrary: String,
    ) {
        let mut mutated: Vec<char> = command.chars().collect();
        let at = at.index(mutated.len());
        mutated.splice(at..mutated.len().min(at + cut), noise.chars().take(cut * 2));
        for text in [String::from_iter(mutated), noise, arbitrary] {
            let cwd = Utf8Path::new("/nowhere");
            for action in [read(&text, cwd, None).actions, read_script(&text, cwd).actions].concat() {
                if let Action::Writes(path) | Action::Replaces(path) | Action::MayWrite(path) = action {
                    prop_assert!(path.is_absolute() && !path.as_str().contains('\0'), "{path:?}");
                }
            }
        }
    }

    #[test]
    fn quoted_prose_adds_no_action((command, _) in select(cases()), noise in fragments()) {
        let prose = format!("Say {noise}\n{command}").replace('\0', "");
        let escape = |text: String, special: char| text.replace(special, &format!("\\{special}"));
        let plan = |command: &str| read(command, "/nowhere".into(), None);
        for message in [
            format!("'{}'", prose.replace('\'', r"'\''")),
            format!("\"{}\"", "\\\"$`".chars().fold(prose.clone(), escape)),
            format!("\"$(cat <<'PROSE'\n{prose}\nPROSE\n)\""),
        ] {
            for form in ["git commit -m @ && rm a", "tama commit -m @", "echo @ | grep -e @ > b", "cat <<< @"] {
                prop_assert_eq!(plan(&form.replace('@', &message)), plan(&form.replace('@', "x")), "{}", message);
            }
        }
    }
}
