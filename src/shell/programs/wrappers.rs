//! Programs that run another command, such as `env`, `sudo`, `npx`, `bash -c` and `eval`.

use super::ProgramCall;
use crate::shell::commands::split_assignment;
use crate::shell::options::Options;
use crate::shell::reader::{POSITIONAL, Reader};
use crate::shell::{Action, UNKNOWN, is_known};

/// A program whose command line ends with the command that it runs.
struct Wrapper {
    commands: &'static str,
    value_options: &'static str,
    /// Those of `value_options` that name the folder to run in.
    directory_options: &'static str,
    /// How many operands come before the wrapped command, such as the 5 of `timeout 5 make`.
    own_operands: usize,
}

impl Wrapper {
    const fn new(commands: &'static str, value_options: &'static str) -> Self {
        Self {
            commands,
            value_options,
            directory_options: "",
            own_operands: 0,
        }
    }

    const fn with_directory(mut self, options: &'static str) -> Self {
        self.directory_options = options;
        self
    }

    const fn with_one_operand(mut self) -> Self {
        self.own_operands = 1;
        self
    }
}

const WRAPPERS: &[Wrapper] = &[
    Wrapper::new("env", "-u --unset -C --chdir -P").with_directory("-C --chdir"),
    Wrapper::new("sudo, doas", "-u --user -g --group -p -C -D --chdir")
        .with_directory("-D --chdir"),
    Wrapper::new("time", "-f --format -o --output"),
    Wrapper::new("timeout", "-s --signal -k --kill-after").with_one_operand(),
    Wrapper::new("nice, ionice", "-n --adjustment -c"),
    Wrapper::new("stdbuf", "-i -o -e"),
    Wrapper::new("flock", "-w --timeout -E").with_one_operand(),
    Wrapper::new("taskset, rustup run, repeat", "").with_one_operand(),
    Wrapper::new("nohup, setsid, exec, unbuffer, busybox", ""),
    Wrapper::new("caffeinate", "-t -w"),
    Wrapper::new("arch", "-arch -d"),
    Wrapper::new("xcrun", "--sdk -sdk --toolchain -toolchain"),
    Wrapper::new(
        "npx, bunx, pnpx, npm exec, pnpm exec, pnpm dlx, yarn exec, yarn dlx, bun x",
        "-p --package",
    ),
    Wrapper::new(
        "uv run, uvx, uv tool run",
        "--with --from -p --python --project --package --extra --group --env-file --directory",
    )
    .with_directory("--directory"),
    Wrapper::new(
        "poetry run, pipenv run, pdm run, hatch run, pipx run, pixi run, bundle exec",
        "--spec",
    ),
    Wrapper::new("conda run, micromamba run", "-n --name -p --prefix --cwd")
        .with_directory("--cwd"),
];

impl Reader {
    /// `None` if the program is not a wrapper.
    pub(super) fn follow_wrapper(&mut self, call: ProgramCall) -> Option<String> {
        let output = match call.program {
            "xcrun" if Options::parse_leading(call.arguments, "--sdk -sdk").has("-f --find") => {
                UNKNOWN.to_owned()
            }
            "command" | "builtin" | "noglob" | "nocorrect" | "{" => self.follow_in_same_shell(call),
            "eval" => self.follow_script(&call.arguments.join(" "), call.input),
            "trap" => self.follow_trap(call),
            "xargs" => self.follow_xargs(call),
            "find" => self.follow_find(call.arguments),
            "bash" | "sh" | "zsh" | "dash" | "ksh" => self.follow_shell(call),
            _ => {
                let (wrapper, arguments) = call.find_in(WRAPPERS, |row| row.commands)?;
                self.in_subshell(|reader| reader.follow_wrapped(call, wrapper, arguments))
            }
        };
        Some(output)
    }

    /// No subshell is started, so `command cd src` changes the working directory.
    fn follow_in_same_shell(&mut self, call: ProgramCall) -> String {
        let options = Options::parse_leading(call.arguments, "");
        let only_looks_up = call.program == "command" && options.has("-v -V");
        if only_looks_up {
            return UNKNOWN.to_owned();
        }
        self.follow_program(&options.operands, call.input)
    }

    /// Follows the handler as if its signal arrived at once.
    fn follow_trap(&mut self, call: ProgramCall) -> String {
        let handler = match call.arguments {
            [] | ["-", ..] => "",
            [handler, ..] => handler,
        };
        self.in_subshell(|reader| reader.follow_script(handler, call.input))
    }

    fn follow_wrapped(
        &mut self,
        call: ProgramCall,
        wrapper: &Wrapper,
        arguments: &[&str],
    ) -> String {
        let options = Options::parse_leading(arguments, wrapper.value_options);
        if let Some(folder) = options.value(wrapper.directory_options) {
            self.change_directory(folder);
        }
        let mut words = options.operands_after(wrapper.own_operands);
        while let [first, rest @ ..] = words
            && let Some((name, value)) = split_assignment(first)
        {
            self.set_variable(name, &[value]);
            words = rest;
        }
        self.add_actions_of_wrapper(call);
        match words {
            // As in `flock FILE -c SCRIPT`.
            ["-c", script] => self.follow_script(script, call.input),
            _ => self.follow_program(words, call.input),
        }
    }

    /// What a wrapper does besides running its command.
    fn add_actions_of_wrapper(&mut self, call: ProgramCall) {
        if call.program == "setsid" {
            self.set_background_job(true);
            // Its redirections have been read already, so every earlier action is taken along.
            self.move_everything_to_background();
        } else if call.is("uv run")
            && let Some(project) = self.nearest_folder_with("pyproject.toml")
        {
            let workspace = self.nearest_folder_with("uv.lock").unwrap_or(project);
            self.add(Action::MayWrite(workspace.join("uv.lock")));
        }
    }

    fn follow_shell(&mut self, call: ProgramCall) -> String {
        let options = Options::parse_leading(call.arguments, "-o -O --rcfile");
        if options.has("-n --version") {
            return UNKNOWN.to_owned();
        }
        let (script, arguments) = match options.first_operand() {
            // The operand after the script is `$0`.
            Some(script) if options.has("-c") => {
                (Some(script.to_owned()), options.operands_after(2))
            }
            Some(file) if !options.has("-s") => {
                (self.script_written_earlier(file), options.operands_after(1))
            }
            _ if is_known(call.input) => (Some(call.input.to_owned()), &options.operands[..]),
            _ => (None, &options.operands[..]),
        };
        let Some(script) = script else {
            if let Some(file) = options.first_operand() {
                self.follow_shell_file(file, arguments);
            }
            self.add_own_program(arguments);
            return UNKNOWN.to_owned();
        };
        let input_is_script = options.operands.is_empty();
        let input = if input_is_script { UNKNOWN } else { call.input };
        self.follow_child_shell(&script, arguments, input)
    }

    pub(super) fn follow_child_shell(
        &mut self,
        script: &str,
        arguments: &[&str],
        input: &str,
    ) -> String {
        self.in_subshell(|reader| {
            reader.set_variable(POSITIONAL, arguments);
            reader.follow_script(script, input)
        })
    }
}
