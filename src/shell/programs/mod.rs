//! What each known program does with its arguments, in a file per family of programs.
//!
//! Each family has a `try_` function. It adds the actions of a program of that family and returns
//! true, or returns false for any other program. Most new programs need only a row in a table.

mod builtins;
mod cargo;
mod copying;
mod files;
mod find;
mod formatters;
mod git;
mod interpreters;
mod macos;
mod output;
mod packages;
mod patches;
mod recipes;
mod rewrites;
mod scripts;
mod string_literals;
mod tama;
mod wrappers;

pub use self::packages::{LockFileKind, lock_file_kind};
use super::options::is_one_of;
use super::paths::last_component;
use super::reader::{POSITIONAL, Reader};
use super::{UNKNOWN, is_known};

/// Programs that write no file, whatever their arguments.
const READ_ONLY: &str = "ls cat grep rg echo printf head tail wc pwd true false : test [ [[ sleep \
    which type diff cmp comm cut tr nl tac rev paste join column fold fmt expand seq yes stat \
    file du df date basename dirname realpath readlink egrep fgrep zgrep ag ack jq less more bat \
    eza od hexdump strings zcat md5sum sha1sum sha256sum sha512sum shasum cksum whoami id uname \
    hostname printenv ps pgrep lsof free uptime nproc whereis man expr bc tokei cloc set shopt \
    ulimit umask alias unalias hash exit return break continue jobs kill clear rmdir shellcheck \
    nm objdump readelf ldd locale getconf tty sync } \
    print setopt unsetopt emulate autoload zmodload rehash whence where \
    pbcopy pbpaste sw_vers md5 mdfind mdls otool sysctl vm_stat xcode-select";

/// Test runners, checkers and build tools. They may write anything, but a file among their
/// arguments is an input.
const TASK_RUNNERS: &str = "pytest py.test unittest tox nox coverage jest vitest mocha ava \
    playwright cypress bats rspec phpunit ctest mypy pyright ty pylint flake8 py_compile \
    compileall ninja cmake gradle gradlew mvn bazel gh glab docker podman kubectl \
    ssh hyperfine strace source . pip pip3";

const IN_PLACE_OPTIONS: &str = "--write --in-place --inplace --fix --overwrite --replace";

/// One run of a program, with its words expanded.
#[derive(Clone, Copy)]
struct ProgramCall<'a> {
    /// As given by [`program_name`].
    program: &'a str,
    arguments: &'a [&'a str],
    input: &'a str,
    /// The program was called by its GNU name, such as `gsed`.
    has_gnu_prefix: bool,
}

impl<'a> ProgramCall<'a> {
    /// The remaining arguments, if this call starts with one of the comma-separated `commands`.
    /// For `ruff check src`, the commands `"ruff check, ruff"` give `["src"]`.
    fn arguments_of(&self, commands: &str) -> Option<&'a [&'a str]> {
        commands
            .split(", ")
            .find_map(|command| self.strip_command(command))
    }

    fn strip_command(&self, command: &str) -> Option<&'a [&'a str]> {
        let mut words = command.split(' ');
        if words.next() != Some(self.program) {
            return None;
        }
        let mut arguments = self.arguments;
        for subcommand in words {
            match arguments {
                [first, rest @ ..] if *first == subcommand => arguments = rest,
                _ => return None,
            }
        }
        Some(arguments)
    }

    fn is(&self, commands: &str) -> bool {
        self.arguments_of(commands).is_some()
    }

    /// The first row of `table` whose `commands` match this call, and the remaining arguments.
    fn find_in<'t, Row>(
        &self,
        table: &'t [Row],
        commands: fn(&Row) -> &str,
    ) -> Option<(&'t Row, &'a [&'a str])> {
        table
            .iter()
            .find_map(|row| Some((row, self.arguments_of(commands(row))?)))
    }

    /// A project's own script may ignore `--help`, so this is false for one.
    fn asks_for_help_or_version(&self) -> bool {
        !self.program.is_empty()
            && matches!(self.arguments, ["--version" | "--help"] | [_, "--help"])
    }
}

/// The name under which the tables list a program: `python` for `/usr/bin/python3.12`, `prettier`
/// for `prettier@3`, `sed` for `gsed` and for zsh's `=sed`. Empty for a project's own program, since `./test` is not the system's `test`.
fn program_name(path: &str) -> &str {
    let file = last_component(path.trim_start_matches('='));
    let name = match file.split_once('@') {
        _ if file.starts_with("python") => "python",
        Some((name, _version)) => name,
        None => macos::without_gnu_prefix(file).unwrap_or(file),
    };
    let is_in_project = path.contains('/') && !path.contains("bin/");
    if is_in_project && !is_one_of(name, "tama gradlew PlistBuddy") {
        return "";
    }
    name
}

/// A command's program and subcommands. They are stored, so options and values, which may be secret, are not.
fn first_words(words: &[&str]) -> String {
    let is_plain = |word: &&str| {
        word.len() <= 40
            && !word.starts_with('-')
            && word
                .chars()
                .all(|c| c.is_alphanumeric() || "./_-:".contains(c))
    };
    let mut first = vec![last_component(words[0])];
    first.extend(words[1..].iter().copied().take(2).take_while(is_plain));
    first.join(" ").chars().take(100).collect()
}

pub fn is_read_only(program: &str) -> bool {
    is_one_of(program, READ_ONLY)
}

impl Reader {
    /// Follows the program or shell function that the first of `words` names.
    pub fn follow_program(&mut self, words: &[&str], input: &str) -> String {
        let Some((&path, arguments)) = words.split_first() else {
            return UNKNOWN.to_owned();
        };
        let call = ProgramCall {
            program: program_name(path),
            arguments,
            input,
            has_gnu_prefix: macos::without_gnu_prefix(last_component(path)).is_some(),
        };
        self.spend(words.len() / 8);
        self.nested(|reader| {
            if let Some(body) = reader.functions.get(path).cloned() {
                return reader.follow_function(&body, call);
            }
            if !is_read_only(call.program) {
                if let Some(output) = reader.follow_wrapper(call) {
                    return output;
                }
                reader.as_program(first_words(words), |reader| {
                    reader.add_actions_of(path, call)
                });
            }
            reader.output_of(call).unwrap_or_else(|| UNKNOWN.to_owned())
        })
    }

    fn follow_function(&mut self, body: &str, call: ProgramCall) -> String {
        let outer_arguments = self.expand_parameter(POSITIONAL);
        self.set_variable(POSITIONAL, call.arguments);
        let output = self.follow_skeleton(body, call.input);
        self.set_variable(POSITIONAL, &outer_arguments);
        output
    }

    /// `path` is the program as it was typed.
    fn add_actions_of(&mut self, path: &str, call: ProgramCall) {
        if call.asks_for_help_or_version() {
            return;
        }
        self.add_snapshot_update(call);
        if self.try_known_program(call) {
            return;
        }
        if is_one_of(call.program, TASK_RUNNERS) {
            self.add_unknown_effect();
        } else if path.contains('/')
            && let Some(script) = self.script_written_earlier(path)
        {
            if is_shell_script(&script) {
                self.follow_child_shell(&script, call.arguments, call.input);
            } else {
                self.scan_inline_script(&script);
            }
        } else if call.program.is_empty() {
            self.follow_script_file(path, call.arguments);
            self.add_own_program(call.arguments);
        } else {
            self.add_installed_program(call);
        }
    }

    fn try_known_program(&mut self, call: ProgramCall) -> bool {
        self.try_builtin(call)
            || self.try_git(call)
            || self.try_tama(call)
            || self.try_file_tool(call)
            || self.try_macos_tool(call)
            || self.try_patch_tool(call)
            || self.try_formatter(call)
            || self.try_cargo(call)
            || self.try_make_or_just(call)
            || self.try_typescript(call)
            || self.try_package_manager(call)
            || self.try_interpreter(call)
    }

    /// The project's own script may write anything, and above all the files that a session gives it.
    /// In a recipe, or beside an output option, those that exist are taken for inputs.
    fn add_own_program(&mut self, arguments: &[&str]) {
        let has_inputs = self.add_outputs(arguments) || self.is_in_project_script;
        self.add_arguments(arguments, has_inputs);
    }

    /// An installed program is most often a compiler or a checker: in `cc -c main.c`, a change to
    /// `main.c` is the operator's.
    fn add_installed_program(&mut self, call: ProgramCall) {
        self.add_outputs(call.arguments);
        self.add_configured_outputs(call.program);
        self.add_arguments(call.arguments, true);
    }

    fn add_arguments(&mut self, arguments: &[&str], has_inputs: bool) {
        let edits_in_place = arguments
            .iter()
            .any(|word| is_one_of(word, IN_PLACE_OPTIONS));
        for argument in arguments {
            let word = match argument.split_once('=') {
                _ if !argument.starts_with('-') => argument,
                Some((_option, value)) => value,
                None => continue,
            };
            if edits_in_place || !has_inputs || !self.exists(word) {
                self.add_possible_write(word);
            }
        }
        self.add_unknown_effect();
    }

    /// The text that an earlier part of this command wrote to the file `word`, if all is known.
    fn script_written_earlier(&mut self, word: &str) -> Option<String> {
        let script = self.written_files.get(&self.resolve_path(word)?)?.clone();
        (is_known(&script) && self.spend_on(&script)).then_some(script)
    }
}

/// A script without a `#!` line is run by the shell.
fn is_shell_script(script: &str) -> bool {
    let first_line = script.lines().next().unwrap_or_default();
    !first_line.starts_with("#!") || first_line.ends_with("sh")
}
