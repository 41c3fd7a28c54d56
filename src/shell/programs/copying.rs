//! `cp`, `mv`, `ln` and `install`, which name their destination in the same ways.

use crate::git::is_same_file;
use crate::shell::options::Options;
use crate::shell::paths::last_component;
use crate::shell::reader::Reader;
use crate::shell::{Action, FileSet, UNKNOWN, is_known};

const VALUE_OPTIONS: &str = "-t --target-directory -S --suffix -m --mode -o -g";

impl Reader {
    pub(super) fn copy_or_move(&mut self, program: &str, arguments: &[&str]) {
        let options = Options::parse(arguments, VALUE_OPTIONS);
        let Some((sources, destination)) = sources_and_destination(program, &options) else {
            return;
        };
        let into_folder = !forbids_target_folder(program, &options)
            && self.is_target_folder(sources, destination);
        let keeps_existing = keeps_existing_target(program, &options);
        for source in sources {
            let target = if into_folder {
                format!("{destination}/{}", base_name(source))
            } else {
                destination.to_owned()
            };
            if keeps_existing && self.exists(&target) {
                // An earlier part of the command may still remove the file that is in the way.
                self.add_possible_write(&target);
                continue;
            }
            if !self.is_folder(&target) {
                self.add_discarded(&target);
            }
            match program {
                "cp" => self.add_copy(source, &target),
                "mv" => self.add_move(source, &target),
                _ => self.add_on_file(&target, Action::Replaces),
            }
        }
    }

    /// BSD's `cp -R dir/ to` copies what is in `dir`, as `cp -R dir/. to` does everywhere. In case the
    /// program is GNU's after all, `to/dir` may change too.
    pub(super) fn bsd_cp(&mut self, arguments: &[&str]) {
        let options = Options::parse(arguments, VALUE_OPTIONS);
        let Some((sources, destination)) = sources_and_destination("cp", &options) else {
            return;
        };
        let mut words: Vec<String> = arguments.iter().map(ToString::to_string).collect();
        let mut gnu_targets = Vec::new();
        for source in sources {
            if source.ends_with('/') && self.is_folder(destination) && self.spend(words.len()) {
                gnu_targets
                    .extend(self.resolve_path(&format!("{destination}/{}", base_name(source))));
                if let Some(word) = words.iter_mut().find(|word| word == source) {
                    word.push('.');
                }
            }
        }
        self.copy_or_move("cp", &Vec::from_iter(words.iter().map(String::as_str)));
        for target in gnu_targets {
            self.add(Action::BulkEdits(FileSet::new(target, &[])));
        }
    }

    /// Whether `sources` go into `destination`, rather than taking its name.
    fn is_target_folder(&self, sources: &[&str], destination: &str) -> bool {
        // `mv folder new/` renames the folder, while `mv file new/` can only mean "into".
        let puts_file_in_folder =
            destination.ends_with('/') && sources.iter().any(|source| !self.is_folder(source));
        sources.len() > 1
            || puts_file_in_folder
            || (self.is_folder(destination) && !self.is_vacated(destination, sources))
    }

    /// Whether the folder now at `destination` is one of `sources`, as in a Mac's `mv src Src`, or will
    /// have been moved away.
    fn is_vacated(&self, destination: &str, sources: &[&str]) -> bool {
        let Some(folder) = self.resolve_path(destination) else {
            return false;
        };
        let sources = sources.iter().filter_map(|word| self.resolve_path(word));
        let mut leaving = sources.chain(self.moved_folders.iter().cloned());
        !self.created_folders.contains(&folder) && leaving.any(|gone| is_same_file(&gone, &folder))
    }

    /// Copying a folder onto another one writes only the names that the source has.
    pub(super) fn add_copy(&mut self, source: &str, target: &str) {
        if !self.is_folder(source) || !self.is_folder(target) {
            self.add_on_file(target, Action::Writes);
            return;
        }
        for name in self.list_folder(source) {
            let source = format!("{source}/{name}");
            let target = format!("{target}/{name}");
            self.nested(|reader| reader.add_copy(&source, &target));
        }
    }

    fn add_move(&mut self, source: &str, target: &str) {
        self.add_on_file(source, Action::Replaces);
        if self.is_folder(source)
            && let Some(folder) = self.resolve_path(target)
        {
            self.created_folders.insert(folder);
            self.spend(self.moved_folders.len());
            self.moved_folders.extend(self.resolve_path(source));
        }
        self.add_on_file(target, Action::Replaces);
    }
}

/// `None` if the command writes no file.
fn sources_and_destination<'a>(
    program: &str,
    options: &'a Options,
) -> Option<(&'a [&'a str], &'a str)> {
    if program == "install" && options.has("-d --directory") {
        return None;
    }
    if let Some(folder) = options.value("-t --target-directory") {
        return Some((&options.operands, folder));
    }
    if program == "ln" && options.operands.len() == 1 {
        return Some((&options.operands, "."));
    }
    let (destination, sources) = options.operands.split_last()?;
    Some((sources, destination))
}

fn forbids_target_folder(program: &str, options: &Options) -> bool {
    options.has("-T --no-target-directory") || (program == "ln" && options.has("-n -h"))
}

fn keeps_existing_target(program: &str, options: &Options) -> bool {
    if options.has("--no-clobber") {
        return true;
    }
    if options.has("-f --force") {
        return false;
    }
    // To `ln`, `-n` means `--no-dereference`, so its target may be replaced.
    match program {
        "ln" => !options.has("-n"),
        _ => options.has("-n"),
    }
}

fn base_name(path: &str) -> &str {
    if !is_known(path) {
        return UNKNOWN;
    }
    last_component(path.trim_end_matches('/'))
}
