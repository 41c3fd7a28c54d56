//! Checks Rust files as `cargo fmt --check` would, in one run of rustfmt per edition and configuration.
//!
//! The files are copied to a temporary folder, where rustfmt rewrites those that are unformatted.
//! Piping them through standard input would take a run per file, and rustfmt treats line endings and
//! a byte order mark differently there.

use std::collections::BTreeMap;
use std::fs;
use std::process::Command;

use camino::{Utf8Path, Utf8PathBuf};

use super::rustfmt_plan::{RustFile, RustfmtConfig, RustfmtPlanner, RustfmtSettings};
use super::skip_attributes::SkippedModules;
use super::subprocess::{self, FormatterRun};
use super::{FormatCheck, Formatters, SourceFile};
use crate::env::utf8;
use crate::error::{Context, Error, Result};
use crate::model::RepoPath;
use crate::standing::missing_rustfmt;
use crate::store::writing;
use crate::text::{listed, without_bom};

/// Few enough for any system's command line, and to finish within the timeout.
const FILES_PER_RUN: usize = 200;

type CheckedFiles<'p> = Vec<(RustFile<'p>, FormatCheck)>;

enum RustfmtOutcome {
    /// One result per file.
    Checked(Vec<FormatCheck>),
    /// rustfmt exited with a failure, as it does on a syntax error.
    Rejected(FormatterRun),
}

impl Formatters<'_> {
    pub(super) fn check_rust_files<'p>(
        &self,
        sources: &[SourceFile<'p>],
    ) -> Vec<(&'p RepoPath, FormatCheck)> {
        let mut results = Vec::new();
        let mut planner = RustfmtPlanner::new(self.env, &self.files);
        let mut groups: BTreeMap<RustfmtSettings, Vec<RustFile>> = BTreeMap::new();
        for &source in sources {
            match planner.plan(source) {
                Ok((settings, file)) => groups.entry(settings).or_default().push(file),
                Err(error) => results.push((source.path, error.into())),
            }
        }

        let mut skipped = SkippedModules::new(&self.files);
        for (settings, files) in &groups {
            for batch in files.chunks(FILES_PER_RUN) {
                let mut checked = self.check_batch(settings, batch);
                if settings.config.is_none() {
                    self.accept_users_own_style(settings, &mut checked);
                }
                for (file, check) in checked {
                    results.push((file.source.path, unless_skipped(&mut skipped, &file, check)));
                }
            }
        }
        results
    }

    /// A tree without a configuration is checked against rustfmt's defaults. But the session's
    /// `cargo fmt` follows the user's own configuration there, so a file in that style passes too.
    fn accept_users_own_style(&self, settings: &RustfmtSettings, checked: &mut CheckedFiles) {
        let mut unformatted = Vec::new();
        for (file, check) in checked.iter() {
            if matches!(check, FormatCheck::Unformatted(_)) {
                unformatted.push(file.clone());
            }
        }
        if unformatted.is_empty() {
            return;
        }
        let Some(config) = RustfmtConfig::of_user(self.env, &self.checkout().root) else {
            return;
        };
        let users_settings = RustfmtSettings {
            config: Some(config),
            ..settings.clone()
        };
        let mut accepted = Vec::new();
        for (file, check) in self.check_batch(&users_settings, &unformatted) {
            if check == FormatCheck::Formatted {
                accepted.push(file.source.path);
            }
        }
        for (file, check) in checked {
            if accepted.contains(&file.source.path) {
                *check = FormatCheck::Formatted;
            }
        }
    }

    /// One file with a syntax error fails the whole run. So after a failure, each file that rustfmt
    /// named is checked alone, and the others again without them.
    fn check_batch<'p>(
        &self,
        settings: &RustfmtSettings,
        files: &[RustFile<'p>],
    ) -> CheckedFiles<'p> {
        let run = match self.run_rustfmt(settings, files) {
            Ok(RustfmtOutcome::Checked(checks)) => {
                return files.iter().cloned().zip(checks).collect();
            }
            Ok(RustfmtOutcome::Rejected(run)) => run,
            Err(error) => return fail_all(files, &error),
        };
        let (named, others): (Vec<_>, Vec<_>) = files
            .iter()
            .cloned()
            .partition(|file| run.stderr.contains(file.source.path.as_str()));
        if files.len() == 1 || named.is_empty() {
            let paths = listed(files.iter().map(|file| file.source.path), 3);
            return fail_all(files, &run.failure("rustfmt", paths));
        }
        let mut checked = Vec::new();
        for file in named {
            checked.extend(self.check_batch(settings, &[file]));
        }
        if !others.is_empty() {
            checked.extend(self.check_batch(settings, &others));
        }
        checked
    }

    fn run_rustfmt(
        &self,
        settings: &RustfmtSettings,
        files: &[RustFile],
    ) -> Result<RustfmtOutcome> {
        let root = self.new_temp_dir()?;
        let mut command = rustfmt_command(settings, &root)?;
        let mut inputs = Vec::new();
        for file in files {
            let blob = self.checkout().blob(file.source.entry.blob)?;
            let input = RustfmtInput::new(&file.crate_attributes, blob);
            // Files keep their relative paths, which the configuration's `ignore` list refers to.
            let copy = root.join(file.source.path.as_path());
            write_creating_folders(&copy, &input.text)?;
            command.arg(copy);
            inputs.push(input);
        }

        let mut run = subprocess::run(command, "rustfmt", self.timeout()?)?;
        if !run.status.success() {
            run.stderr = run.stderr.replace(&format!("{root}/"), "");
            // rustup has a proxy on `PATH` even for a toolchain without the component.
            if run.stderr.contains("'rustfmt' is not installed for") {
                return Err(Error::failed(missing_rustfmt::MESSAGE));
            }
            return Ok(RustfmtOutcome::Rejected(run));
        }
        let mut checks = Vec::new();
        for (file, input) in files.iter().zip(&inputs) {
            let check = self.read_result(&root, file.source, input);
            checks.push(check.unwrap_or_else(FormatCheck::from));
        }
        Ok(RustfmtOutcome::Checked(checks))
    }

    /// Compares the copy that rustfmt left under `root` with the `input` that it was given.
    fn read_result(
        &self,
        root: &Utf8Path,
        source: SourceFile,
        input: &RustfmtInput,
    ) -> Result<FormatCheck> {
        let output = fs::read(root.join(source.path.as_path()))
            .cannot("read rustfmt's text of", source.path)?;
        if output == input.text {
            return Ok(FormatCheck::Formatted);
        }
        self.compare(source, &input.blob, input.without_added_lines(&output))
    }

    fn new_temp_dir(&self) -> Result<Utf8PathBuf> {
        let folder = tempfile::Builder::new()
            .prefix("tama-rustfmt-")
            .tempdir()
            .cannot("make", "a folder for rustfmt")?;
        let real_path = folder
            .path()
            .canonicalize()
            .cannot("resolve", folder.path().display())?;
        self.temp_dirs.borrow_mut().push(folder);
        utf8(real_path)
    }
}

/// A file in a module that rustfmt is told to skip is not held to its format.
fn unless_skipped(
    skipped: &mut SkippedModules,
    file: &RustFile,
    check: FormatCheck,
) -> FormatCheck {
    if check == FormatCheck::Formatted {
        return check;
    }
    match skipped.contains(file.source.path.as_path(), &file.package) {
        Ok(true) => FormatCheck::NotChecked,
        Ok(false) => check,
        Err(error) => error.into(),
    }
}

fn fail_all<'p>(files: &[RustFile<'p>], error: &Error) -> CheckedFiles<'p> {
    files
        .iter()
        .map(|file| (file.clone(), error.clone().into()))
        .collect()
}

/// The command without its files. This also writes the configuration under `root`.
fn rustfmt_command(settings: &RustfmtSettings, root: &Utf8Path) -> Result<Command> {
    let mut command = settings.rustfmt.command();
    command.current_dir(root);
    command.args([
        "--emit=files",
        "--color=never",
        "--config=skip_children=true",
    ]);
    match &settings.config {
        Some(config) => {
            let copy = root.join(&config.path);
            write_creating_folders(&copy, &config.contents)?;
            command.arg("--config-path").arg(copy);
        }
        None => {
            command.args(["--config-path", "/dev/null"]);
        }
    }
    if let Some(edition) = &settings.edition {
        command.arg(format!("--edition={edition}"));
    }
    Ok(command)
}

fn write_creating_folders(file: &Utf8Path, bytes: &[u8]) -> Result<()> {
    // Most files share a folder with an earlier one, so try the write first.
    if fs::write(file, bytes).is_err() {
        writing(file, fs::create_dir_all(file.with_file_name("")))?;
        writing(file, fs::write(file, bytes))?;
    }
    Ok(())
}

/// A file as rustfmt gets it: with the skip attributes of its crate's root added on top.
struct RustfmtInput {
    /// The file as the tree holds it.
    blob: Vec<u8>,
    text: Vec<u8>,
    added_lines: usize,
}

impl RustfmtInput {
    fn new(crate_attributes: &str, blob: Vec<u8>) -> Self {
        if crate_attributes.is_empty() || blob.trim_ascii().is_empty() {
            return Self {
                text: blob.clone(),
                blob,
                added_lines: 0,
            };
        }
        let line_ending = if blob.contains(&b'\r') { "\r\n" } else { "\n" };
        let attributes = crate_attributes.replace('\n', line_ending);
        Self {
            text: [attributes.as_bytes(), without_bom(&blob)].concat(),
            added_lines: attributes.lines().count(),
            blob,
        }
    }

    fn without_added_lines(&self, output: &[u8]) -> Vec<u8> {
        let rest = output
            .splitn(self.added_lines + 1, |&byte| byte == b'\n')
            .last();
        rest.unwrap_or_default().to_vec()
    }
}
