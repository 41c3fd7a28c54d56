//! Package managers other than Cargo. They write their manifests and lock files, and run scripts.

use camino::{Utf8Path, Utf8PathBuf};

use super::ProgramCall;
use crate::shell::options::{Options, is_one_of};
use crate::shell::reader::Reader;
use crate::shell::{Action, FileSet, UNKNOWN};

const DIRECTORY_OPTIONS: &str = "-C --prefix --dir --cwd --directory --project";

impl Reader {
    pub(super) fn try_package_manager(&mut self, call: ProgramCall) -> bool {
        let Some((manager, arguments)) = call.find_in(PACKAGE_MANAGERS, |row| row.program) else {
            return false;
        };
        let options = Options::parse(
            arguments,
            &format!("{DIRECTORY_OPTIONS} {}", manager.member_options()),
        );
        if call.program == "bun" && bun_is_interpreter(&options) {
            return false;
        }
        if !options.has("-g --global") {
            self.in_subshell(|reader| reader.package_manager(manager, &options, arguments));
        }
        self.add_unknown_effect();
        true
    }

    fn package_manager(&mut self, manager: &PackageManager, options: &Options, arguments: &[&str]) {
        if let Some(folder) = options.value(DIRECTORY_OPTIONS) {
            self.change_directory(folder);
        }
        // `yarn` alone installs.
        let subcommand = options.first_operand().unwrap_or("install");
        let Some(mut project) = self.project_folder(manager, subcommand) else {
            return;
        };
        let workspace = self
            .nearest_folder_with(manager.lock_file)
            .unwrap_or_else(|| project.clone());
        if manager.program == "pnpm" && options.has("-w --workspace-root") {
            project = workspace.clone();
        }
        let selects_members = options.has(manager.member_options()) || options.has("-r");
        let lock_file = workspace.join(manager.lock_file);
        let only_installs = options.operands.len() <= 1
            && is_one_of(subcommand, "install i sync lock tree export")
            && !options.has("-U --upgrade -P --upgrade-package --update --regenerate");
        let lock_file_edit = if only_installs {
            Action::SyncsLockFile {
                path: lock_file,
                manifest: manager.manifest,
            }
        } else if selects_members && changes_dependencies(options) && lock_file.exists() {
            // The member's manifest cannot be leased, so the lock file is, in its place.
            Action::Writes(lock_file)
        } else {
            Action::MayWrite(lock_file)
        };

        if is_one_of(subcommand, manager.edits_manifest) {
            if selects_members {
                // Only the package manager knows which folder a member's name stands for.
                self.add(Action::BulkEdits(FileSet::new(
                    workspace,
                    &[manager.manifest],
                )));
            } else if changes_dependencies(options) {
                self.add(Action::Writes(project.join(manager.manifest)));
            } else {
                self.add(Action::MayWrite(project.join(manager.manifest)));
            }
            self.add(lock_file_edit);
        } else if is_one_of(subcommand, manager.edits_lock_file) {
            self.add(lock_file_edit);
        } else if manager.manifest == "package.json" && !selects_members {
            let leading = Options::parse_leading(arguments, DIRECTORY_OPTIONS);
            let words = match subcommand {
                "run" | "run-script" => leading.operands_after(1),
                _ => &leading.operands,
            };
            self.package_script(project, words);
        }
    }

    /// The folder of the manifest that `subcommand` uses, or would create.
    fn project_folder(&self, manager: &PackageManager, subcommand: &str) -> Option<Utf8PathBuf> {
        if subcommand != "init"
            && let Some(project) = self.nearest_folder_with(manager.manifest)
        {
            return Some(project);
        }
        self.shell.cwd.clone()
    }

    /// Follows `npm run format` into the script in `package.json`, or `yarn prettier` into the
    /// installed program. `words` start with that name.
    fn package_script(&mut self, project: Utf8PathBuf, words: &[&str]) {
        let Some((name, arguments)) = words.split_first() else {
            return;
        };
        let Some(manifest) = self.read_json(project.join("package.json").as_str()) else {
            return;
        };
        if let Some(script) = manifest["scripts"][name].as_str() {
            self.shell.cwd = Some(project);
            let arguments = arguments.strip_prefix(&["--"]).unwrap_or(arguments);
            let scripts = &manifest["scripts"];
            let [before, after] =
                ["pre", "post"].map(|when| scripts[format!("{when}{name}")].as_str().unwrap_or(""));
            let was_in_script = std::mem::replace(&mut self.is_in_project_script, true);
            for script in [before, &format!("{script} $@"), after] {
                self.follow_child_shell(script, arguments, UNKNOWN);
            }
            self.is_in_project_script = was_in_script;
        } else if project.join("node_modules/.bin").join(name).exists() {
            self.follow_program(words, UNKNOWN);
        }
    }

    fn read_json(&mut self, file: &str) -> Option<serde_json::Value> {
        const BYTE_ORDER_MARK: char = '\u{feff}';
        let text = self.read_file(file)?;
        serde_json::from_str(text.trim_start_matches(BYTE_ORDER_MARK)).ok()
    }
}

/// As in `bun script.ts` and `bun -e CODE`.
fn bun_is_interpreter(options: &Options) -> bool {
    options.has("-e --eval")
        || options
            .first_operand()
            .is_some_and(|word| word.contains('.'))
}

struct PackageManager {
    program: &'static str,
    manifest: &'static str,
    lock_file: &'static str,
    /// Subcommands that may write both files.
    edits_manifest: &'static str,
    /// Subcommands that may write only the lock file.
    edits_lock_file: &'static str,
    /// The command that brings the lock file up to date with the manifests, and upgrades nothing else.
    relock: Option<&'static str>,
}

#[derive(Debug, Clone, Copy)]
pub struct LockFileKind {
    /// The name of the files that it is made from, in its folder or below.
    pub manifest: &'static str,
    pub update_command: Option<&'static str>,
}

/// `None` if `path` is no package manager's lock file.
pub fn lock_file_kind(path: &Utf8Path) -> Option<LockFileKind> {
    let name = path.file_name()?;
    if name == "Cargo.lock" {
        return Some(LockFileKind {
            manifest: "Cargo.toml",
            update_command: Some("cargo update --workspace"),
        });
    }
    let manager = PACKAGE_MANAGERS
        .iter()
        .find(|manager| manager.lock_file == name)?;
    Some(LockFileKind {
        manifest: manager.manifest,
        update_command: manager.relock,
    })
}

impl PackageManager {
    /// The options whose value selects members of a workspace.
    fn member_options(&self) -> &'static str {
        match self.program {
            "npm" => "--workspace -w",
            "pnpm" | "bun" => "--filter -F",
            _ => "--package",
        }
    }
}

/// Whether the command names a dependency to add or remove, and so is sure to write the manifest.
fn changes_dependencies(options: &Options) -> bool {
    let [subcommand, _dependency, ..] = options.operands[..] else {
        return false;
    };
    is_one_of(
        subcommand,
        "add install i get require remove rm uninstall un",
    ) && !options.has("--no-save --dry-run --script")
}

const NODE_MANIFEST_EDITS: &str =
    "install i add uninstall remove rm un update up upgrade version pkg init audit link";

const PACKAGE_MANAGERS: &[PackageManager] = &[
    PackageManager {
        program: "npm",
        manifest: "package.json",
        lock_file: "package-lock.json",
        edits_manifest: NODE_MANIFEST_EDITS,
        edits_lock_file: "dedupe prune",
        relock: Some("npm install --package-lock-only"),
    },
    PackageManager {
        program: "pnpm",
        manifest: "package.json",
        lock_file: "pnpm-lock.yaml",
        edits_manifest: NODE_MANIFEST_EDITS,
        edits_lock_file: "dedupe",
        relock: Some("pnpm install --lockfile-only"),
    },
    PackageManager {
        program: "yarn",
        manifest: "package.json",
        lock_file: "yarn.lock",
        edits_manifest: NODE_MANIFEST_EDITS,
        edits_lock_file: "dedupe",
        relock: Some("yarn install"),
    },
    PackageManager {
        program: "bun",
        manifest: "package.json",
        lock_file: "bun.lock",
        edits_manifest: NODE_MANIFEST_EDITS,
        edits_lock_file: "",
        relock: Some("bun install"),
    },
    PackageManager {
        program: "uv",
        manifest: "pyproject.toml",
        lock_file: "uv.lock",
        edits_manifest: "add remove version init",
        edits_lock_file: "lock sync tree export",
        relock: Some("uv lock"),
    },
    PackageManager {
        program: "poetry",
        manifest: "pyproject.toml",
        lock_file: "poetry.lock",
        edits_manifest: "add remove version init",
        edits_lock_file: "lock install update sync",
        relock: Some("poetry lock"),
    },
    PackageManager {
        program: "pdm",
        manifest: "pyproject.toml",
        lock_file: "pdm.lock",
        edits_manifest: "add remove init",
        edits_lock_file: "lock install update",
        relock: None,
    },
    PackageManager {
        program: "pipenv",
        manifest: "Pipfile",
        lock_file: "Pipfile.lock",
        edits_manifest: "install uninstall",
        edits_lock_file: "lock update",
        relock: None,
    },
    PackageManager {
        program: "go",
        manifest: "go.mod",
        lock_file: "go.sum",
        edits_manifest: "get mod",
        edits_lock_file: "",
        relock: Some("go mod tidy"),
    },
    PackageManager {
        program: "bundle",
        manifest: "Gemfile",
        lock_file: "Gemfile.lock",
        edits_manifest: "add remove",
        edits_lock_file: "install update lock",
        relock: Some("bundle lock"),
    },
    PackageManager {
        program: "composer",
        manifest: "composer.json",
        lock_file: "composer.lock",
        edits_manifest: "require remove",
        edits_lock_file: "install update",
        relock: None,
    },
];
