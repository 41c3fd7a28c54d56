//! Cargo, which is a package manager, a formatter and a build tool in one.

use camino::{Utf8Path, Utf8PathBuf};

use super::ProgramCall;
use crate::shell::options::{Options, is_one_of};
use crate::shell::reader::Reader;
use crate::shell::{Action, FileSet};

const MANIFEST: &str = "Cargo.toml";
const VALUE_OPTIONS: &str =
    "--manifest-path -p --package -Z --config --color --name --vcs --edition --example --bin";

struct CargoCommand<'a> {
    subcommand: &'a str,
    /// The first operand is the subcommand.
    options: Options<'a>,
    /// The command line picks a toolchain or passes options on to the tool, so `cargo fmt` may not
    /// format as the project's configuration says.
    overrides_configuration: bool,
}

impl<'a> CargoCommand<'a> {
    /// `None` for a command that writes nothing.
    fn parse(arguments: &[&'a str]) -> Option<Self> {
        let (has_toolchain, arguments) = match arguments {
            [toolchain, rest @ ..] if toolchain.starts_with('+') => (true, rest),
            _ => (false, arguments),
        };
        let options = Options::parse(arguments, VALUE_OPTIONS);
        let subcommand = options.first_operand()?;
        // `--check` may also come after `--`, for rustfmt itself.
        let only_checks = subcommand == "fmt" && arguments.contains(&"--check");
        if only_checks || is_one_of(subcommand, "version help search info locate-project") {
            return None;
        }
        Some(Self {
            subcommand,
            options,
            overrides_configuration: has_toolchain || arguments.contains(&"--"),
        })
    }

    /// What the command does to sources, manifests and snapshots.
    fn edit(&self, package: &Utf8Path, workspace: &Utf8Path) -> Option<Action> {
        let all = |pattern| FileSet::new(workspace.to_owned(), &[pattern]);
        let action = match self.subcommand {
            "fmt" if !self.overrides_configuration => Action::RunsRustfmt(all("*.rs")),
            "fmt" | "fix" => Action::Fixes(all("*.rs")),
            "clippy" if self.options.has("--fix") => Action::Fixes(all("*.rs")),
            "insta" => Action::BulkEdits(all("*.snap")),
            // A new package is added to the workspace's members.
            "new" | "init" => Action::MayWrite(workspace.join(MANIFEST)),
            "add" | "remove" | "rm" | "upgrade" | "set-version" => {
                if self.options.has("-p --package --workspace") {
                    Action::BulkEdits(all(MANIFEST))
                } else if self.options.has("-n --dry-run") || self.subcommand == "upgrade" {
                    Action::MayWrite(package.join(MANIFEST))
                } else {
                    Action::Writes(package.join(MANIFEST))
                }
            }
            _ => return None,
        };
        Some(action)
    }

    fn lock_file_edit(&self, workspace: &Utf8Path) -> Option<Action> {
        const OWN_CHANGES: &str =
            "add remove rm upgrade set-version new init update generate-lockfile";
        let path = workspace.join("Cargo.lock");
        if self.options.has("--locked --frozen") || is_one_of(self.subcommand, "fmt install clean")
        {
            None
        } else if is_one_of(self.subcommand, "add remove rm")
            && self.options.has("-p --package")
            && !self.options.has("-n --dry-run")
            && path.exists()
        {
            // The member's manifest cannot be leased, so the lock file is, in its place.
            Some(Action::Writes(path))
        } else if is_one_of(self.subcommand, OWN_CHANGES) {
            Some(Action::MayWrite(path))
        } else {
            Some(Action::SyncsLockFile {
                path,
                manifest: MANIFEST,
            })
        }
    }
}

impl Reader {
    pub(super) fn try_cargo(&mut self, call: ProgramCall) -> bool {
        if call.program != "cargo" {
            return false;
        }
        if let Some(command) = CargoCommand::parse(call.arguments) {
            self.in_subshell(|reader| reader.cargo(&command));
        }
        true
    }

    fn cargo(&mut self, command: &CargoCommand) {
        let operands = command.options.operands_after(1);
        if let Some(manifest) = command.options.value("--manifest-path") {
            self.change_directory(&format!("{manifest}/.."));
        }
        if is_one_of(command.subcommand, "new init") {
            let created = self.file_sets(operands, &[MANIFEST, "main.rs", "lib.rs", ".gitignore"]);
            self.add_on_file_sets(created, Action::BulkEdits);
        }
        let Some(package) = self.nearest_folder_with(MANIFEST) else {
            self.add_unknown_effect();
            return;
        };
        let workspace = self.cargo_workspace(&package);
        if let Some(action) = command.edit(&package, &workspace) {
            self.add(action);
        }
        if let Some(action) = command.lock_file_edit(&workspace) {
            self.add(action);
        }
        match command.subcommand {
            "fmt" => {}
            "run" | "r" => {
                self.scan_cargo_target(&command.options, &package);
                self.add_own_program(operands);
            }
            _ => self.add_unknown_effect(),
        }
    }

    /// Reads the source of the example or the extra binary that is run, as it would a script.
    fn scan_cargo_target(&mut self, options: &Options, package: &Utf8Path) {
        for (option, folder) in [("--example", "examples"), ("--bin", "src/bin")] {
            if let Some(name) = options.value(option) {
                self.scan_script_file(&format!("{package}/{folder}/{name}.rs"));
                self.scan_script_file(&format!("{package}/{folder}/{name}/main.rs"));
            }
        }
    }

    /// The root of the workspace that `package` is in, or else the package itself.
    fn cargo_workspace(&mut self, package: &Utf8Path) -> Utf8PathBuf {
        for folder in package.ancestors() {
            let manifest = self.read_file(folder.join(MANIFEST).as_str());
            if manifest.is_some_and(|text| text.contains("[workspace")) {
                return folder.to_owned();
            }
        }
        package.to_owned()
    }
}
